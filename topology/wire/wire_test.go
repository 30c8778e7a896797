package wire

import (
	"hash/crc32"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestKeysArePlacedAsOtherClientsPlaceThem(t *testing.T) {
	fnv32a := func(key []byte) uint32 {
		h := fnv.New32a()
		_, _ = h.Write(key)
		return h.Sum32()
	}
	random := rand.New(rand.NewPCG(1, 0))
	for ours, hasher := range map[Partitioner]kgo.PartitionerHasher{
		Java: nil, Librdkafka: kgo.SaramaHasher(crc32.ChecksumIEEE), Sarama: kgo.SaramaCompatHasher(fnv32a),
	} {
		theirs := kgo.StickyKeyPartitioner(hasher).ForTopic("topic")
		for range 5000 {
			key, n := make([]byte, random.IntN(20)), 1+random.IntN(1000)
			for i := range key {
				key[i] = byte(random.Uint32())
			}
			if got, want := ours.Place(key, n), theirs.Partition(&kgo.Record{Key: key}, n); got != want {
				t.Fatalf("partitioner %d puts %x in partition %d of %d, want %d", ours, key, got, n, want)
			}
		}
	}
}

var (
	sampleHeaders = AppendHeaders(nil, []Header{{Key: "h", Value: []byte("1")}, {Key: "null"}})
	sampleEntries = []Entry{
		{Record: Record{"orders", 2, 300, 1_700_000_000_000, []byte("k"), []byte("v"), sampleHeaders}, EventTime: 5, Original: true},
		{Record: Record{"orders", 0, 7, 1_700_000_000_001, []byte{}, nil, nil}, EventTime: 1_700_000_000_001, Right: true},
		{Record: Record{"", 1, 0, 0, nil, []byte{}, nil}, EventTime: math.MinInt64},
	}
	sampleLetter = Letter{Entry: sampleEntries[0], Step: "match", Cause: "rejected", Reason: "no", Encoding: AsOriginal, Broadcast: true}
)

// Stored data outlives the version that wrote it. Add samples for a new format; never change these.
const (
	parcelFormat1 = "\x02\f\forders\x04\xd8\x04\x80\xa0\xab\xfe\xf9b\xf5\x9f\xab\xfe\xf9b\x02k\x16\x04\x02h\x021\bnull\x01\x02v\x02\x00\xc9\x04\x02\x00\x00\x01\x01\b\x00\x02\r\x81\xa0\xab" +
		"\xfe\xf9b\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01\x01\x00"
	letterHeadersFormat1 = "\x1e\x02h\x021\bnull\x01\x18braid.format\x021\x14braid.step\nmatch\x16braid.cause\x10" +
		"rejected\x18braid.reason\x04no\x16braid.topic\forders\x1ebraid.partit" +
		"ion\x022\x18braid.offset\x06300\x1ebraid.timestamp\x1a1700000000000 bra" +
		"id.event-time\x025\x1cbraid.encoding\x10original\x16braid.right\nfals" +
		"e\x1ebraid.broadcast\btrue\x16braid.graph\x00"
)

func pack(entries []Entry) []byte {
	var p Parcel
	for _, e := range entries {
		p.Add(&e)
	}
	return p.Data
}

func unpack(parcel []byte) (entries []Entry, err error) {
	err = Unpack(parcel, func(e *Entry) { entries = append(entries, *e) })
	return entries, err
}

func TestAStoredParcelOpens(t *testing.T) {
	for _, parcel := range [][]byte{[]byte(parcelFormat1), pack(sampleEntries)} {
		if got, err := unpack(parcel); err != nil || !reflect.DeepEqual(got, sampleEntries) {
			t.Errorf("%q gives %+v, %v", parcel, got, err)
		}
		if _, err := unpack(parcel[:len(parcel)-1]); err == nil {
			t.Error("a parcel that is cut short opens")
		}
	}
	if _, err := unpack(AppendInt(nil, parcelFormat+1)); err == nil {
		t.Error("a parcel of a later format opens")
	}
}

func TestAStoredLetterOpens(t *testing.T) {
	stored := &Record{Key: []byte("k"), Value: []byte("v"), Headers: Headers(letterHeadersFormat1)}
	for _, r := range []*Record{stored, sampleLetter.Pack(1)} {
		if got, err := OpenLetter(r); err != nil || !reflect.DeepEqual(*got, sampleLetter) {
			t.Errorf("%q gives %+v, %v", r.Headers, got, err)
		}
	}
	if _, err := OpenLetter(&sampleEntries[0].Record); err == nil {
		t.Error("an ordinary record opens as a letter")
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add([]byte(parcelFormat1))
	f.Fuzz(func(t *testing.T, parcel []byte) {
		if entries, err := unpack(parcel); err == nil && len(entries) > 0 {
			if again, err := unpack(pack(entries)); err != nil || !reflect.DeepEqual(again, entries) {
				t.Errorf("%+v came back as %+v, %v", entries, again, err)
			}
		}
	})
}

func FuzzOpenLetter(f *testing.F) {
	f.Add([]byte(letterHeadersFormat1))
	f.Fuzz(func(t *testing.T, headers []byte) {
		if l, err := OpenLetter(&Record{Headers: headers}); err == nil {
			if again, err := OpenLetter(l.Pack(0)); err != nil || !reflect.DeepEqual(again, l) {
				t.Errorf("%+v came back as %+v, %v", l, again, err)
			}
		}
	})
}
