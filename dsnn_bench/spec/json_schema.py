"""The JSON Schema of specs, for completion in editors. Built from the checks themselves."""

import dataclasses
from typing import Any

from dsnn_bench.core.settings import adapters
from dsnn_bench.spec.dataset_file import EXTENDS
from dsnn_bench.spec.grid import EXTERNAL, KINDS, settings_of
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.study import DATASETS, OWN_KEYS
from dsnn_bench.table.features import FEATURE_TYPES

Schema = dict[str, Any]
_EVERY_KIND = list(dict.fromkeys(kind for kinds in KINDS.values() for kind in kinds))


def spec_schema() -> Schema:
    schema = Spec.model_json_schema()
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
    schema["title"] = "dsnn-bench spec"
    schema["required"] = []
    schema["oneOf"] = [{"required": ["dataset", "models"]}, {"required": [DATASETS]}]
    definitions = schema["$defs"]
    definitions["Source"]["properties"]["features"] = {
        "description": definitions["Source"]["properties"]["features"]["description"],
        "type": "object",
        "additionalProperties": {"anyOf": [{"enum": list(FEATURE_TYPES)}, *_feature_schemas()]},
    }
    definitions |= {kind: _model_schema(kind) for kind in _EVERY_KIND}
    named = [
        {"$ref": f"#/$defs/{kind}", "required": [EXTERNAL if kind == EXTERNAL else "model"]}
        for kind in _EVERY_KIND
    ]
    schema["properties"]["models"] |= {
        "patternProperties": {
            "^" + "".join(f"[{c}{c.upper()}]" for c in kind) + "$": {
                "anyOf": [{"$ref": f"#/$defs/{kind}"}, {"type": "null"}, *named]
            }
            for kind in _EVERY_KIND
            if kind != EXTERNAL
        },
        "additionalProperties": {"anyOf": named},
    }
    _add_dataset_files_and_studies(schema)
    return schema


def _add_dataset_files_and_studies(schema: Schema) -> None:
    keys, source = schema["properties"], schema["$defs"]["Source"]
    file = {"type": "string", "description": "A dataset file, or the name of a bundled dataset."}
    source["properties"][EXTENDS] = file
    source["anyOf"] = [{"required": source.pop("required")}, {"required": [EXTENDS]}]
    own = {key: {"$ref": f"#/$defs/Source/properties/{key}"} for key in source["properties"]}
    own |= {key: {"$ref": f"#/properties/{key}"} for key in OWN_KEYS}
    keys["dataset"] = {"anyOf": [file, keys["dataset"]]}
    keys[DATASETS] = {
        "description": "In place of `dataset`: run on each of these, then compare the models.",
        "type": "array",
        "minItems": 1,
        "items": {"anyOf": [file, _closed(own, anyOf=source["anyOf"])]},
    }


def _closed(properties: Schema, **more: Any) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _feature_schemas() -> list[Schema]:
    schemas = []
    for name, kind in FEATURE_TYPES.items():
        fields = {key: adapter.json_schema() for key, adapter in adapters(kind).items()}
        needed = [f.name for f in dataclasses.fields(kind) if f.default is dataclasses.MISSING]
        schemas.append(_closed({"type": {"const": name}} | fields, required=["type", *needed]))
    return schemas


def _model_schema(kind: str) -> Schema:
    properties: Schema = {} if kind == EXTERNAL else {"model": {"enum": [kind, kind.upper()]}}
    for task, kinds in KINDS.items():
        for name in settings_of(kind, task) if kind in kinds else ():
            value = adapters(kinds[kind])[name].json_schema()
            axis = {"type": "array", "items": value, "minItems": 1}
            properties.setdefault(
                name, {"anyOf": [value, axis], "default": getattr(kinds[kind], name)}
            )
    return _closed(properties)
