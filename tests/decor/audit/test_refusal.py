import tomllib

import pytest

from decorbench.decor.audit.audit import Audit
from decorbench.decor.audit.leaks import Leak
from decorbench.decor.audit.refusal import Waiver, line_to_paste, waive
from decorbench.errors import RefusalError


def test_a_long_refusal_names_each_kind_and_counts_the_rest():
    maps = [Leak("shipped", f"node_modules/a/lib/{n}/x.js.map", "a map") for n in range(1500)]
    leaks = (*maps, Leak("link", "z\x1b[2J -> /src", "a link"))
    with pytest.raises(RefusalError) as refused:
        Audit(leaks, 0, (Waiver("*.ts", 2),)).require_sources_unreachable()
    lines = str(refused.value).splitlines()
    assert lines[1] == "  z\\x1b[2J -> /src   (a link)"
    assert lines[21].startswith("  and 1,481 more. `bench audit --all`")
    assert lines[-1] == '  allow_sources = ["*.ts", "node_modules/a/lib/**/*.map"]'


@pytest.mark.parametrize(
    "path",
    [
        "node_modules/a/x.ts",
        "node_modules/@s/a/[id]/(g) é/*.tsx",
        'node_modules/.pnpm/a@1/node_modules/a/"q"/x.js.map',
        "apps/web/node_modules/a/dist/x.mjs",
    ],
)
def test_the_printed_line_waives_its_files_and_no_others(path):
    leak, other = Leak("shipped", path, ""), Leak("shipped", "node_modules/b/x.ts", "")
    globs = tomllib.loads(line_to_paste([leak], ()))["allow_sources"]
    assert waive([leak, other], globs)[0] == {leak}
