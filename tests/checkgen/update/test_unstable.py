import pytest

from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import RealPaths
from checkgen.update.dialects import unstable
from checkgen.update.model import Run


@pytest.mark.parametrize(
    "place",
    [
        "a.c, Line: 7, Column: 0 }",
        "'/src/a.c', Line: 7,\n      Column: 0 }",
        "'/src/a.c',\n      Line: 7, Column: 0 }",
    ],
)
def test_a_place_in_yaml_is_the_same_however_its_path_wraps_it(place):
    output = f"DebugLoc: {{ File: {place}\nFunction: f\n"
    run = Run(None, (), None, output, paths=RealPaths("/src/a.c", "/scratch"))
    marked = unstable.marked(run, TestFile("", ".c"))
    assert unstable.spelled(marked) == "DebugLoc: { File: {{.*}}\n\nFunction: f\n"
