import os
import subprocess

import pytest

# For each script: options that make it small, and words that its answer must hold.
EXAMPLES = {
    "coalescing-off.sh": ("--threads=9000", ["bypass L1", "volatile", "binned"]),
    "massive-random-access.sh": ("--threads=9000", ["binned"]),
    "slower-on-a-newer-card.sh": ("", ["GTX 280", "GTX 470", "texture", "constant"]),
    "odd-block.sh": ("", ["23 lanes", "32 of its 32 warps", "32 of its 48 warps", "256"]),
    "larger-l1.sh": ("--threads=9000", ["carve-out", "multiply-adds"]),
    "four-float4-reads.sh": ("--threads=128x64", ["texture", "texture2d"]),
    "1d-or-2d-texture.sh": ("--threads=128x64", ["texture2d", "tiled", "morton"]),
}


def test_every_example_is_run(root):
    assert {script.name for script in root.glob("examples/*.sh")} == EXAMPLES.keys()


@pytest.mark.parametrize("name", EXAMPLES)
def test_answers_its_question(lanewise, root, name):
    options, expected = EXAMPLES[name]
    path = {"PATH": f"{lanewise.path.parent}:{os.environ['PATH']}"}
    words = [root / "examples" / name, *options.split(), "--budget=0.2"]
    answer = " ".join(subprocess.check_output(words, env=os.environ | path, text=True).split())
    assert [words for words in expected if words.lower() not in answer.lower()] == []
