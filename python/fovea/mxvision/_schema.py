"""Fills a module with protobuf classes, as protoc's output does.

That output runs only on the releases of protobuf near its own. This runs on any from 3.20.
"""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.internal import builder

_PACKAGE = "MxTools"
_Field = descriptor_pb2.FieldDescriptorProto


def define(
    module: dict[str, Any],
    name: str,
    needs: str | None = None,
    enums: Mapping[str, str] | None = None,
    **messages: str,
) -> None:
    """A message is "TYPE NAME..., TYPE[] NAME...". The type `map` is from string to string."""
    file = descriptor_pb2.FileDescriptorProto(
        name=name, package=_PACKAGE, syntax="proto3", dependency=[needs] if needs else []
    )
    for enum, values in (enums or {}).items():
        numbered = [{"name": value, "number": at} for at, value in enumerate(values.split())]
        file.enum_type.add(name=enum, value=numbered)
    for message, fields in messages.items():
        _add_fields(file.message_type.add(name=message), fields, enums or ())
    # In the default pool, where the messages that a user has compiled look for these.
    module["DESCRIPTOR"] = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    builder.BuildTopDescriptorsAndMessages(module["DESCRIPTOR"], module["__name__"], module)


def _add_fields(message: Any, fields: str, enums: Collection[str]) -> None:
    for group in fields.split(","):
        written, *names = group.split()
        kind = written.removesuffix("[]")
        repeated = kind != written or kind == "map"
        if kind == "map":
            entry = message.nested_type.add(name="MapEntry", options={"map_entry": True})
            _add_fields(entry, "string key value", enums)
            kind = f"{message.name}.{entry.name}"
        for name in names:
            field = message.field.add(name=name, number=len(message.field) + 1)
            field.label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
            if kind.islower():
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
            else:
                field.type = _Field.TYPE_ENUM if kind in enums else _Field.TYPE_MESSAGE
                field.type_name = f".{_PACKAGE}.{kind}"
