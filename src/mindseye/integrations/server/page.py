"""The page at the root, which has the report's look."""

import jinja2

CONTENT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; frame-ancestors 'none'"
)


def render_page() -> str:
    packages = (__package__, "mindseye.report")
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages])
    return jinja2.Environment(loader=loader, autoescape=True).get_template("ask.html").render()
