"""Gives each parameter of the API pages its own type and default.

For a line such as `X, y` in a docstring, griffe would show those of the first name for all.
"""

import griffe


class SignatureTypes(griffe.Extension):
    def on_object(self, *, obj: griffe.Object, **_: object) -> None:
        if not obj.docstring or not (obj.is_function or obj.is_class):
            return
        for section in obj.docstring.parsed:
            for item in section.value if section.kind == "parameters" else ():
                if item.name in obj.parameters:
                    declared = obj.parameters[item.name]
                    item.default = declared.default
                    if any(item.annotation is other.annotation for other in obj.parameters):
                        item.annotation = declared.annotation
