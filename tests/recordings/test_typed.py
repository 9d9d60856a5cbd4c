import os

import pytest

import edge
from edge.recognizers.recipes import choose_recipe
from edge.recognizers.signs.recipe import RECIPES
from edge.recordings.lists import read_words
from edge.runtime.config import read_config


@pytest.mark.parametrize(
    ("read", "most_mib"),
    [(read_config, 1), (read_words, 32), (lambda path: choose_recipe(str(path), RECIPES, "signs"), 1)],
)
def test_another_encoding_or_too_large_a_file_is_named_as_such(tmp_path, read, most_mib):
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        (path := tmp_path / "mine.toml").write_text("# café\n", encoding)
        with pytest.raises(edge.HandsayError, match="not UTF-8"):
            read(path)
    os.truncate(path, (most_mib << 20) + 1)
    with pytest.raises(edge.HandsayError, match=f"larger than {most_mib} MiB"):
        read(path)
