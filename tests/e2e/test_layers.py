"""The folders include one another only as docs/architecture.md says."""

import shutil

import pytest
from check_layers import violations
from support.lab import ROOT

pytestmark = pytest.mark.unsanitized


def test_each_folder_includes_only_what_its_row_allows():
    assert list(violations(ROOT)) == []


@pytest.mark.parametrize(
    ("path", "line", "complaint"),
    [
        ("lib/model/new.cc", '#include "perfdata/record.h"', "lib/model may not include perfdata"),
        ("lib/base/new.h", "#include <io/file.h>", "lib/base may not include io"),
        ("lib/elf/new.cc", '#include "../dwarf/rows.h"', "lib/elf may not include dwarf"),
        ("lib/new/new.cc", "", "no row for lib/new"),
    ],
)
def test_a_forbidden_include_is_found(tmp_path, path, line, complaint):
    for folder in ("lib", "cmd", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(line)
    (found,) = violations(tmp_path)
    assert complaint in found
