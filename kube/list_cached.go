package kube

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// protobufMagic begins every protobuf response.
const protobufMagic = "k8s\x00"

var errNotAList = errors.New("the response is not a whole list")

// ListCached is [Cluster.List] from the API server's cache, which may lag, so it suits only the
// start of a watch. The server answers in one piece, without etcd, and each object is trimmed as
// it arrives. If that answer cannot be read to its end, as on a slow link, it lists in pages.
func (c *Cluster) ListCached(ctx context.Context, scope model.Scope) (objects []model.Object, version string, err error) {
	gvr, err := c.Locate(ctx, scope.Kind)
	if err != nil {
		return nil, "", err
	}
	l, resource := ListRequest{Scope: scope}, c.resources[scope.Kind]
	// The limit counts only for a kind that the server does not cache, such as Events.
	request := c.request(gvr, l, metav1.ListOptions{ResourceVersion: "0", Limit: pageSize})
	if !resource.Typed {
		request.SetHeader("Accept", runtime.ContentTypeJSON)
	}
	body, err := request.Stream(ctx)
	if utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) {
		// client-go retries a page after these, but not a stream.
		return c.List(ctx, l)
	}
	if err != nil {
		return nil, "", c.checkNotFound(ctx, scope.Kind, err)
	}
	list := listReader{resource: resource}
	err = list.read(bufio.NewReaderSize(body, 32<<10))
	_ = body.Close()
	if err != nil || list.Continue != "" || list.ResourceVersion == "" {
		return c.List(ctx, l)
	}
	return list.objects, list.ResourceVersion, nil
}

// listReader holds one whole object at a time.
type listReader struct {
	metav1.ListMeta
	resource decode.Resource
	objects  []model.Object
}

func (l *listReader) read(in *bufio.Reader) error {
	if magic, _ := in.Peek(len(protobufMagic)); string(magic) != protobufMagic {
		return l.readJSON(json.NewDecoder(in))
	}
	_, _ = in.Discard(len(protobufMagic)) // they have been peeked
	// The envelope is a runtime.Unknown, whose second field is the list.
	const envelopeList, listMeta, listItem = 2, 1, 2
	var buffer bytes.Buffer
	return eachField(in, func(number uint64, value io.Reader) error {
		if number != envelopeList {
			return nil
		}
		return eachField(bufio.NewReader(value), func(number uint64, value io.Reader) (err error) {
			buffer.Reset()
			switch _, err = buffer.ReadFrom(value); {
			case err != nil:
			case number == listMeta:
				err = l.Unmarshal(buffer.Bytes())
			case number == listItem:
				var item runtime.Object
				if item, err = l.resource.FromProtobuf(buffer.Bytes()); err == nil {
					l.add(item)
				}
			}
			return err
		})
	})
}

// eachField reads a protobuf message whose fields all have a length, and skips what visit leaves.
func eachField(in *bufio.Reader, visit func(number uint64, value io.Reader) error) error {
	const typeBits, hasLength = 3, 2
	for {
		tag, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		size, sizeErr := binary.ReadUvarint(in)
		if err != nil || sizeErr != nil || tag%(1<<typeBits) != hasLength {
			return errNotAList
		}
		value := &io.LimitedReader{R: in, N: int64(size)}
		if err := visit(tag>>typeBits, value); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, value); err != nil || value.N != 0 {
			return errNotAList
		}
	}
}

func (l *listReader) readJSON(in *json.Decoder) error {
	if start, _ := in.Token(); start != json.Delim('{') {
		return errNotAList
	}
	for in.More() {
		key, err := in.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = in.Decode(&l.ListMeta)
		case key == "items":
			err = l.readJSONItems(in)
		default:
			err = in.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	_, err := in.Token()
	return err
}

func (l *listReader) readJSONItems(in *json.Decoder) error {
	if start, err := in.Token(); start == nil {
		return err
	} else if start != json.Delim('[') {
		return errNotAList
	}
	var item json.RawMessage
	for in.More() {
		if err := in.Decode(&item); err != nil {
			return err
		}
		l.add(&runtime.Unknown{Raw: item})
	}
	_, err := in.Token()
	return err
}

func (l *listReader) add(item runtime.Object) {
	if object := l.resource.Decode(item); object != nil {
		l.objects = appendSharingLabels(l.objects, object)
	}
}
