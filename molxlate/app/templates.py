"""The templates, styles and scripts in `pages/`. Templates escape all that is put into them."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_TEMPLATES = Environment(
    loader=PackageLoader("molxlate.app", "pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def page_files() -> list[str]:
    return _TEMPLATES.list_templates()


def page_file(name: str) -> str:
    """A file as it is."""
    return (files("molxlate.app") / "pages" / name).read_text(encoding="utf-8")


def render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(name).render(values)


def macro(which: str, /, *arguments: object, **keywords: object) -> Markup:
    """A part of a page, by its name in `macros.html`."""
    module = _TEMPLATES.get_template("macros.html").module
    return Markup(getattr(module, which)(*arguments, **keywords))
