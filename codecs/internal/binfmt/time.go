package binfmt

import (
	"encoding/binary"
	"sync"
	"time"
	"unsafe"
)

// A time's own MarshalBinary keeps only the offset, so calendar arithmetic would differ after a shuffle.
const (
	zoneUTC = iota
	zoneLocal
	zoneFixed
	zoneNamed
)

var namedZones sync.Map // name to *time.Location

func writeTime(dst []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	t := *(*time.Time)(p)
	dst = binary.AppendVarint(binary.AppendVarint(dst, t.Unix()), int64(t.Nanosecond()))
	switch t.Location() {
	case time.UTC:
		return append(dst, zoneUTC), nil
	case time.Local:
		return append(dst, zoneLocal), nil
	}
	kind := byte(zoneNamed)
	if start, end := t.ZoneBounds(); start.IsZero() && end.IsZero() {
		kind = zoneFixed
	}
	_, offset := t.Zone()
	return appendSized(binary.AppendVarint(append(dst, kind), int64(offset)), t.Location().String()), nil
}

func readTime(src []byte, p unsafe.Pointer, _ int) ([]byte, error) {
	seconds, src := cutVarint(src)
	nanos, src := cutVarint(src)
	if len(src) == 0 || src[0] > zoneNamed || nanos < 0 || nanos >= int64(time.Second) {
		return nil, errCorrupt
	}
	kind, src, zone := src[0], src[1:], time.UTC
	switch kind {
	case zoneLocal:
		zone = time.Local
	case zoneFixed, zoneNamed:
		offset, rest := cutVarint(src)
		name, rest, err := cutSized(rest)
		if err != nil {
			return nil, err
		}
		src, zone = rest, location(kind, string(name), int(offset))
	}
	*(*time.Time)(p) = time.Unix(seconds, nanos).In(zone)
	return src, nil
}

// cutVarint leaves nothing to read after a failure, so the next read reports it.
func cutVarint(src []byte) (int64, []byte) {
	n, size := binary.Varint(src)
	if size <= 0 {
		return 0, nil
	}
	return n, src[size:]
}

// location keeps at least the offset of a zone that this machine does not know.
func location(kind byte, name string, offset int) *time.Location {
	if kind == zoneNamed {
		if zone, ok := namedZones.Load(name); ok {
			return zone.(*time.Location)
		}
		if zone, err := time.LoadLocation(name); err == nil {
			namedZones.Store(name, zone)
			return zone
		}
	}
	return time.FixedZone(name, offset)
}
