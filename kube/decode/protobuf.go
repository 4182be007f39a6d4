package decode

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/model"
)

// unread names fields of a protobuf message by number: nil for the whole field, or else parts of it.
type unread map[protowire.Number]unread

// unreadFields are the bulk of the most numerous kinds, which their decoders never look at.
// Skipping them halves the cost of a pod.
var unreadFields = func() map[model.Kind]unread {
	const (
		metadata, managedFields, fieldsV1                       = 1, 17, 7
		spec, template                                          = 2, 3
		volumes, containers, initContainers                     = 1, 2, 20
		affinity, tolerations                                   = 18, 22
		command, args, ports, env, resources, volumeMounts      = 3, 4, 6, 7, 8, 9
		livenessProbe, readinessProbe, securityContext, envFrom = 10, 11, 15, 19
	)
	podSpec := func(inContainers ...protowire.Number) unread {
		container := unread{command: nil, args: nil, env: nil, envFrom: nil, resources: nil, volumeMounts: nil, livenessProbe: nil, securityContext: nil}
		for _, number := range inContainers {
			container[number] = nil
		}
		return unread{volumes: nil, affinity: nil, tolerations: nil, containers: container, initContainers: container}
	}
	return map[model.Kind]unread{
		model.KindPod:        {metadata: {managedFields: {fieldsV1: nil}}, spec: podSpec(ports, readinessProbe)},
		model.KindReplicaSet: {spec: {template: {spec: podSpec()}}},
	}
}()

// FromProtobuf reads as much of an item of a list as [Resource.Decode] needs. It overwrites data,
// and keeps no part of it.
func (r Resource) FromProtobuf(data []byte) (runtime.Object, error) {
	if r.empty != nil {
		object := r.empty()
		if message, is := object.(interface{ Unmarshal([]byte) error }); is {
			return object, message.Unmarshal(unreadFields[r.Kind].removeFrom(data))
		}
	}
	return nil, fmt.Errorf("%s has no protobuf form", r.Name())
}

// removeFrom works in place. It leaves what it cannot parse, for Unmarshal to report.
func (u unread) removeFrom(message []byte) []byte {
	kept := message[:0]
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		field := message[:size]
		message = message[size:]
		if parts, isNamed := u[number]; !isNamed || wireType != protowire.BytesType {
			kept = append(kept, field...)
		} else if parts != nil {
			_, _, tagSize := protowire.ConsumeTag(field)
			value, _ := protowire.ConsumeBytes(field[tagSize:])
			kept = protowire.AppendBytes(append(kept, field[:tagSize]...), parts.removeFrom(value))
		}
	}
	return append(kept, message...)
}
