import pytest

from checkgen.filecheck.spelling import spelled
from checkgen.repair.generated.formats import unstable
from checkgen.repair.generated.model import Run
from checkgen.testfile.file import TestFile
from checkgen.testfile.runs import RealPaths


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
    assert spelled(marked) == "DebugLoc: { File: {{.*}}\n\nFunction: f\n"
