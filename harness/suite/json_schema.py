"""A JSON Schema for suites, made from the definitions that check them, for editors."""

import inspect
import re
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from harness.plugin.faults import plugin_faults
from harness.plugin.registry import KINDS, Registered, Registry
from harness.suite.schema import SuiteFile


def suite_schema(registry: Registry) -> dict[str, Any]:
    plugins = {kind: registry.all(base) for kind, base in KINDS.items()}
    models: list[type[BaseModel]] = [
        SuiteFile,
        *(each.cls for registered in plugins.values() for each in registered),
    ]
    with plugin_faults():
        references, shared = models_json_schema([(model, "validation") for model in models])
    definitions = shared["$defs"]

    def definition(reference: Any) -> Any:
        return definitions[reference["$ref"].rpartition("/")[2]]

    suite = definition(references[SuiteFile, "validation"])
    for kind, registered in plugins.items():
        section = suite["properties"][kind]
        entry = definition(section.get("anyOf", [section])[0]["items"])
        name = _name(kind, registered)
        parameters = [
            {
                "if": {"properties": {"use": {"const": each.name}}, "required": ["use"]},
                # A required parameter may come from `tune` or `sweep` instead.
                "then": {
                    "properties": {"with": definition(references[each.cls, "validation"]) | {"required": []}}
                },
            }
            for each in registered
        ]
        one = {
            "anyOf": [name, entry | {"properties": entry["properties"] | {"use": name}, "allOf": parameters}]
        }
        definitions[f"one_of_{kind}"] = one
        reference = {"$ref": f"#/$defs/one_of_{kind}"}
        suite["properties"][kind] = {
            "description": section["description"],
            "anyOf": [{"type": "array", "items": reference}, reference],
        }
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A recsys-harness suite"}
    return suite | header | {"$defs": definitions}


def _name(kind: str, plugins: list[Registered[Any]]) -> dict[str, Any]:
    names: list[dict[str, Any]] = [
        {"const": each.name, "description": inspect.cleandoc(each.cls.__doc__ or "")} for each in plugins
    ]
    if kind == "metrics":
        with_k = "|".join(re.escape(each.name) for each in plugins if "k" in each.cls.model_fields)
        names.append({"pattern": f"^({with_k})@[0-9]+$"})
    return {"type": "string", "anyOf": names}
