"""Has LibreOffice save the workbooks of the tests, and that of examples/bank_report.

Run it with soffice on the PATH. The results are committed, so the tests need no LibreOffice.
"""

import subprocess
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[3] / "examples" / "bank_report"

NAMESPACES = {
    "office": "office:1.0",
    "table": "table:1.0",
    "text": "text:1.0",
    "style": "style:1.0",
    "number": "datastyle:1.0",
    "fo": "xsl-fo-compatible:1.0",
    "of": "of:1.2",
    "config": "config:1.0",
}
DAY = (
    '<number:day number:style="long"/><number:text>.</number:text>'
    '<number:month number:style="long"/>'
    '<number:text>.</number:text><number:year number:style="long"/>'
)
CLOCK = (
    '<number:hours number:style="long"/><number:text>:</number:text>'
    '<number:minutes number:style="long"/>'
)
CENTS = '<number:number number:decimal-places="2" number:grouping="true"/>'
# Each format is its kind, its attributes and its content.
FORMATS = {
    "day": ("date", "", DAY),
    "moment": ("date", "", f"{DAY}<number:text> </number:text>{CLOCK}"),
    "clock": ("time", "", CLOCK),
    "hours": ("time", 'number:truncate-on-overflow="false"', CLOCK),
    "zip": (
        "number",
        "",
        '<number:number number:decimal-places="0" number:min-integer-digits="5"/>',
    ),
    "money": ("number", "", f"{CENTS}<number:text> dollars</number:text>"),
    "percent": ("percentage", "", f"{CENTS}<number:text>%</number:text>"),
    "truth": ("boolean", "", "<number:boolean/>"),
}
EMPTY = "<table:table-cell/>"


def text(markup: str) -> str:
    lines = "".join(f"<text:p>{line}</text:p>" for line in markup.split("\n"))
    return f'<table:table-cell office:value-type="string">{lines}</table:table-cell>'


def texts(*cells: str) -> list[str]:
    return [text(escape(cell)) for cell in cells]


def value(kind: str, content: object, style: str = "Default") -> str:
    attribute = "value" if kind in ("float", "percentage") else f"{kind}-value"
    stored = f'office:value-type="{kind}" office:{attribute}="{content}"'
    return f'<table:table-cell table:style-name="{style}" {stored}/>'


def formula(source: str, style: str = "Default") -> str:
    return (
        f'<table:table-cell table:style-name="{style}" table:formula={quoteattr("of:=" + source)}/>'
    )


def sheet(name: str, rows: list[list[str]], style: str = "shown") -> str:
    body = "".join(f"<table:table-row>{''.join(row) or EMPTY}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}" table:style-name="{style}">{body}</table:table>'


def document(content: str) -> str:
    prefix = "urn:oasis:names:tc:opendocument:xmlns:"
    namespaces = " ".join(f'xmlns:{name}="{prefix}{rest}"' for name, rest in NAMESPACES.items())
    styles = "".join(
        f'<number:{kind}-style style:name="N{name}" {attributes}>{parts}</number:{kind}-style>'
        f'<style:style style:name="{name}" style:family="table-cell"'
        f' style:data-style-name="N{name}"/>'
        for name, (kind, attributes, parts) in FORMATS.items()
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {namespaces} xmlns:ooo="http://openoffice.org/2004/office"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:settings><config:config-item-set config:name="ooo:view-settings">
<config:config-item-map-indexed config:name="Views"><config:config-item-map-entry>
<config:config-item config:name="ActiveTable" config:type="string">Orders</config:config-item>
</config:config-item-map-entry></config:config-item-map-indexed></config:config-item-set>
</office:settings>
<office:automatic-styles>{styles}
<style:style style:name="bold" style:family="text">
<style:text-properties fo:font-weight="bold"/></style:style>
<style:style style:name="shown" style:family="table">
<style:table-properties table:display="true"/></style:style>
<style:style style:name="hidden" style:family="table">
<style:table-properties table:display="false"/></style:style>
</office:automatic-styles>
<office:body><office:spreadsheet>{content}</office:spreadsheet></office:body></office:document>"""


def soffice(source: Path, folder: Path, *options: str) -> None:
    with tempfile.TemporaryDirectory() as profile:
        command = ["soffice", f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        subprocess.run([*command, *options, "--outdir", str(folder), str(source)], check=True)


def save(name: str, content: str, extension: str = "xlsx") -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"{name}.fods"
        source.write_text(document(content), encoding="utf-8")
        soffice(source, HERE, "--convert-to", extension)


ORDERS = [
    texts("item", "zip", "day", "price"),
    [*texts("Käse", "01067"), value("date", "2027-03-01", "day"), value("float", 1234.5, "money")],
    [
        text("Tee"),
        value("float", 4109, "zip"),
        value("date", "2028-02-29", "day"),
        value("float", -2, "money"),
    ],
]
KINDS = {
    "moment": value("date", "2027-03-28T14:30:15", "moment"),
    "clock": value("time", "PT09H05M", "clock"),
    "hours": value("time", "PT36H30M", "hours"),
    "percent": value("percentage", 0.19, "percent"),
    "truth": value("boolean", "true", "truth"),
    "long": value("float", 123456789012345),
    "tiny": value("float", 0.00000012),
    "sum": formula("0.1+0.2"),
    "other_sheet": formula("SUM([Orders.D2:.D3])", "money"),
    "next_day": formula("[Orders.C2]+1", "day"),
    "joined": formula('"a"&"b"'),
    "nothing": formula('""'),
    "error": formula("1/0"),
    "rich": text('one <text:span text:style-name="bold">bold</text:span> &amp; word'),
    "lines": text("first\nsecond"),
    "escape": text("_x0041_"),
}

save(
    "orders",
    sheet("Settings", [texts("secret"), texts("x")], "hidden")
    + sheet("Orders", ORDERS)
    + sheet(
        "Gaps",
        [
            [],
            [EMPTY, *ORDERS[0]],
            [],
            [EMPTY, *ORDERS[1]],
            [],
            [formula('""')],
            [EMPTY, *ORDERS[2]],
        ],
    )
    + sheet("Titled", [texts("Orders of March"), texts("Printed on Monday"), [], *ORDERS])
    + sheet("Kinds", [texts(*KINDS), list(KINDS.values())])
    + sheet(
        "Holes",
        [texts("a", "b", "c"), texts("1", "2", "3"), [], [text("4"), EMPTY, text("x")], texts("5")],
    )
    + sheet("Empty", [[]]),
)
FROM_1904 = """<table:calculation-settings>
<table:null-date table:date-value="1904-01-01"/></table:calculation-settings>"""
save("from_1904", FROM_1904 + sheet("Orders", ORDERS))
save("orders", sheet("Orders", ORDERS), "ods")
save("orders", sheet("Orders", ORDERS), "xls")

# The filter means: semicolons, double quotes, Windows-1252, from line 1, German, detect dates.
soffice(
    EXAMPLE / "umsaetze.csv",
    EXAMPLE,
    "--infilter=CSV:59,34,1,1,,1031,false,true",
    "--convert-to",
    "xlsx",
)
