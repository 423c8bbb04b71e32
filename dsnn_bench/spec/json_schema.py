"""The JSON Schema of specs, for completion in editors. It is built from the specs' own checks."""

from typing import Any

from dsnn_bench.core.settings import adapters, required_keys
from dsnn_bench.kinds.catalogue import ENSEMBLE, EXTERNAL, KINDS, ModelKind
from dsnn_bench.spec.grid import COLUMNS, settings_of
from dsnn_bench.spec.labels import MEMBERS, WEIGHTINGS, WEIGHTS
from dsnn_bench.spec.loading import DATASETS, OWN_KEYS
from dsnn_bench.spec.search import MOST_DRAWS, SEARCH
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.spec_files import EXTENDS
from dsnn_bench.table.features import FEATURE_TYPES

Schema = dict[str, Any]
_NAME = {"type": ["string", "number", "boolean"]}
_NAMES = {"type": "array", "items": _NAME, "minItems": 1}
_ENSEMBLE_KEYS = {
    "model": {"enum": [ENSEMBLE.name, ENSEMBLE.name.upper()]},
    MEMBERS: {"anyOf": [_NAME, _NAMES]},
    WEIGHTS: {"enum": list(WEIGHTINGS), "default": WEIGHTINGS[0]},
}
_RANGE_KEYS = {
    "range": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
    "log": {"type": "boolean"},
}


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
    definitions |= {name: _model_schema(kind) for name, kind in KINDS.items()}
    built_in = [name for name, kind in KINDS.items() if kind is not EXTERNAL]
    label_schemas = [{"$ref": f"#/$defs/{name}", "required": ["model"]} for name in built_in]
    label_schemas += [
        {"$ref": f"#/$defs/{EXTERNAL.name}", "required": [key]} for key in ("estimator", "steps")
    ]
    definitions[ENSEMBLE.name] = _closed(_ENSEMBLE_KEYS, required=[MEMBERS])
    definitions["Range"] = _closed(_RANGE_KEYS, required=["range"])
    label_schemas.append({"$ref": f"#/$defs/{ENSEMBLE.name}"})
    schema["properties"]["models"] |= {
        # A label that is a model's name, in any letter case, needs no `model` key.
        "patternProperties": {
            "^" + "".join(f"[{letter}{letter.upper()}]" for letter in name) + "$": {
                "anyOf": [{"$ref": f"#/$defs/{name}"}, {"type": "null"}, *label_schemas]
            }
            for name in built_in
        },
        "additionalProperties": {"anyOf": label_schemas},
    }
    _add_dataset_files_and_studies(schema)
    return schema


def _add_dataset_files_and_studies(schema: Schema) -> None:
    keys, source = schema["properties"], schema["$defs"]["Source"]
    file = {"type": "string", "description": "A dataset file, or the name of a bundled dataset."}
    source["properties"][EXTENDS] = file
    source["anyOf"] = [{"required": source.pop("required")}, {"required": [EXTENDS]}]
    entry_keys = {key: {"$ref": f"#/$defs/Source/properties/{key}"} for key in source["properties"]}
    entry_keys |= {key: {"$ref": f"#/properties/{key}"} for key in OWN_KEYS}
    keys["dataset"] = {"anyOf": [file, keys["dataset"]]}
    keys[DATASETS] = {
        "description": "In place of `dataset`: run on each of these, then compare the models.",
        "type": "array",
        "minItems": 1,
        "items": {"anyOf": [file, _closed(entry_keys, anyOf=source["anyOf"])]},
    }


def _closed(properties: Schema, **more: Any) -> Schema:
    """Return the schema of an object that may have these properties and no others."""
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _feature_schemas() -> list[Schema]:
    schemas = []
    for name, feature in FEATURE_TYPES.items():
        fields = {key: adapter.json_schema() for key, adapter in adapters(feature).items()}
        needed = required_keys(feature)
        schemas.append(_closed({"type": {"const": name}} | fields, required=["type", *needed]))
    return schemas


def _model_schema(kind: ModelKind) -> Schema:
    """Return the schema of a label of this kind. Each setting may be a value or a list."""
    properties: Schema = {}
    if kind is not EXTERNAL:
        properties["model"] = {"enum": [kind.name, kind.name.upper()]}
    for task in kind.class_names:
        estimator = kind.class_for(task)
        for name in settings_of(kind, task):
            value = adapters(estimator)[name].json_schema()
            if _takes_numbers(value):
                value = {"anyOf": [value, {"$ref": "#/$defs/Range"}]}
            axis = {"type": "array", "items": value, "minItems": 1}
            default = getattr(estimator, name)
            properties.setdefault(name, {"anyOf": [value, axis], "default": default})
    properties[COLUMNS] = {"anyOf": [_NAME, _NAMES, {"type": "array", "items": _NAMES}]}
    properties[SEARCH] = {"type": "integer", "minimum": 1, "maximum": MOST_DRAWS}
    return _closed(properties)


def _takes_numbers(schema: Schema) -> bool:
    is_number = schema.get("type") in ("integer", "number")
    return is_number or any(map(_takes_numbers, schema.get("anyOf", [])))
