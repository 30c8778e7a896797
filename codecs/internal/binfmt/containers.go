package binfmt

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/braid/braid/codecs/internal/fields"
)

// trustedBytes is the most that a stored length, which may be corrupt, allocates ahead of its elements.
const trustedBytes = 4 << 10

func pointer(t reflect.Type, elem *coder) coder {
	target := t.Elem()
	return coder{
		write: func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			switch p = *(*unsafe.Pointer)(p); {
			case depth > MaxDepth:
				return dst, errDeep
			case p == nil:
				return append(dst, 0), nil
			}
			return elem.write(append(dst, 1), p, depth+1)
		},
		read: func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			switch {
			case len(src) == 0 || src[0] > 1:
				return nil, errCorrupt
			case depth > MaxDepth:
				return nil, errDeep
			case src[0] == 0:
				return src[1:], nil
			}
			value := reflect.New(target).UnsafePointer()
			*(*unsafe.Pointer)(p) = value
			return elem.read(src[1:], value, depth+1)
		},
	}
}

func (c *coder) writeEach(dst []byte, first unsafe.Pointer, n int, size uintptr, depth int) (_ []byte, err error) {
	for i := 0; i < n && err == nil; i++ {
		dst, err = c.write(dst, unsafe.Add(first, uintptr(i)*size), depth)
	}
	return dst, fields.In(fields.Element, err)
}

func (c *coder) readEach(src []byte, first unsafe.Pointer, n int, size uintptr, depth int) (_ []byte, err error) {
	for i := 0; i < n && err == nil; i++ {
		src, err = c.read(src, unsafe.Add(first, uintptr(i)*size), depth)
	}
	return src, fields.In(fields.Element, err)
}

func array(t reflect.Type, elem *coder) coder {
	n, size := t.Len(), t.Elem().Size()
	return coder{
		write: func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			return elem.writeEach(dst, p, n, size, depth)
		},
		read: func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			return elem.readEach(src, p, n, size, depth)
		},
	}
}

func slice(t reflect.Type, elem *coder) coder {
	size, empty := t.Elem().Size(), reflect.MakeSlice(t, 0, 0)
	trusted := trustedBytes/int(size+1) + 1
	return coder{
		write: func(dst []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			if depth > MaxDepth {
				return dst, errDeep
			}
			first, n := fields.SliceAt(p)
			return elem.writeEach(appendCount(dst, n, first == nil), first, n, size, depth+1)
		},
		read: func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			n, src, err := cutCount(src, depth)
			if n < 0 {
				return src, err
			}
			s := reflect.NewAt(t, p).Elem()
			s.Set(empty)
			for done := 0; done < n && err == nil; done = s.Len() {
				more := min(n-done, max(done, trusted))
				s.Grow(more)
				s.SetLen(done + more)
				src, err = elem.readEach(src, unsafe.Add(s.UnsafePointer(), uintptr(done)*size), more, size, depth+1)
			}
			return src, err
		},
	}
}

func dictionary(t reflect.Type, key, elem *coder) coder {
	return coder{
		write: func(dst []byte, p unsafe.Pointer, depth int) (_ []byte, err error) {
			if depth > MaxDepth {
				return dst, errDeep
			}
			m := reflect.NewAt(t, p).Elem()
			if dst = appendCount(dst, m.Len(), m.IsNil()); m.Len() == 0 {
				return dst, nil
			}
			k, v := reflect.New(t.Key()), reflect.New(t.Elem())
			start, entries := len(dst), make([]span, 0, m.Len())
			for it := m.MapRange(); it.Next(); {
				k.Elem().SetIterKey(it)
				v.Elem().SetIterValue(it)
				from := len(dst)
				if dst, err = key.write(dst, k.UnsafePointer(), depth+1); err == nil {
					dst, err = elem.write(dst, v.UnsafePointer(), depth+1)
				}
				if err != nil {
					return dst, fields.In(fields.Element, err)
				}
				entries = append(entries, span{from, len(dst)})
			}
			return sortEntries(dst, start, entries), nil
		},
		read: func(src []byte, p unsafe.Pointer, depth int) ([]byte, error) {
			n, src, err := cutCount(src, depth)
			if n < 0 {
				return src, err
			}
			m := reflect.MakeMapWithSize(t, min(n, trustedBytes/int(t.Key().Size()+t.Elem().Size()+1)))
			reflect.NewAt(t, p).Elem().Set(m)
			k, v := reflect.New(t.Key()), reflect.New(t.Elem())
			for range n {
				if src, err = key.read(src, k.UnsafePointer(), depth+1); err == nil {
					src, err = elem.read(src, v.UnsafePointer(), depth+1)
				}
				if err != nil {
					return nil, fields.In(fields.Element, err)
				}
				m.SetMapIndex(k.Elem(), v.Elem())
				k.Elem().SetZero()
				v.Elem().SetZero()
			}
			return src, nil
		},
	}
}

type span struct{ from, to int }

// sortEntries orders the entries that fill dst[start:] by their bytes, so equal maps are written alike.
func sortEntries(dst []byte, start int, entries []span) []byte {
	slices.SortFunc(entries, func(a, b span) int { return bytes.Compare(dst[a.from:a.to], dst[b.from:b.to]) })
	end := len(dst)
	for _, e := range entries {
		dst = append(dst, dst[e.from:e.to]...)
	}
	copy(dst[start:], dst[end:])
	return dst[:end]
}
