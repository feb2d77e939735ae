"""What people call the columns of a ratings table."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from harness.data.reading.options import Role

# Within each list, an earlier name is preferred to a later one.
_USERS = (
    "user customer reviewer member visitor client cust account profile person rater listener reader viewer "
    "player student session benutzer nutzer kunde utilisateur usuario cliente utente gebruiker 用户 ユーザー "
    "пользователь"
)
_ITEMS = (
    "item movie product film book song track article business game anime joke recipe video beer hotel "
    "restaurant place venue app course content show album artist title artikel produkt produit producto "
    "produto pelicula filme prodotto 物品 商品 电影 アイテム товар фильм"
)
_RATINGS = (
    "rating ratings stars star score overall rate grade vote bewertung note nota puntuacion calificacion "
    "valoracion avaliacao voto 评分 評価 оценка рейтинг"
)
_COUNTS = "count cnt counts plays playcount listens clicks views purchases quantity qty confidence weight"
_TIMES = "timestamp datetime date time ts zeitstempel datum zeit fecha 时间 日期 日時 дата время"
_ID_ENDINGS = ("id", "no", "nr", "number", "key", "code", "idx", "", "name")

_WORDS: dict[Role, list[str]] = {
    "time": [*_TIMES.split(), "at", "on"],
    "rating": _RATINGS.split(),
    "user": _USERS.split(),
    "item": _ITEMS.split(),
}
_NAMES: dict[Role, list[str]] = {
    "user": [
        *(name for noun in _WORDS["user"] for end in _ID_ENDINGS for name in (noun + end, "id" + noun)),
        *("uid", "users"),
    ],
    "item": [
        *("itemid", "asin", "isbn", "sku"),
        *(name for noun in _WORDS["item"] for end in _ID_ENDINGS for name in (noun + end, "id" + noun)),
        *("iid", "items", "movies", "stockcode", "parentasin"),
    ],
    "rating": [*_RATINGS.split(), "label", "liked", "like", "clicked", "click", *_COUNTS.split(), "value"],
    "time": [*_TIMES.split(), "unixreviewtime", "ratedat", "createdat", "created", "when"],
}
_RANKS = {role: {name: names.index(name) for name in names} for role, names in _NAMES.items()}
# "average rating" and "release date" describe an item, not what a user did.
_DESCRIPTIVE = {"avg", "average", "mean", "total", "num", "count", "release", "birth", "signup", "watch"}
_LABELS = ("label", "target", "class", "y", "outcome")
_TOTALS = ("total", "totals", "grandtotal", "sum")
SUMMARIES = (*_TOTALS, "average", "mean")


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    """Lower case and without accents, split at signs and at humps: userId, USER_ID and "User ID" agree."""
    name = re.sub(r":(token|float)(_seq)?$|\(.*\)$|\[.*\]$", "", name)
    name = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).casefold()
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", name))))


def plain(name: str) -> str:
    return "".join(words(name))


def named(role: Role, names: Sequence[str]) -> list[int]:
    """The positions of the columns whose names stand for this role, the likeliest first."""
    ranks = _RANKS[role]
    return sorted(
        (n for n, name in enumerate(names) if plain(name) in ranks), key=lambda n: ranks[plain(names[n])]
    )


def hinted(role: Role, names: Sequence[str]) -> list[int]:
    """The positions of the columns whose names only hint at this role, such as "Book-Rating"."""

    def hint(name: str) -> Role | None:
        parts = set(words(name))
        if parts & _DESCRIPTIVE:
            return None
        roles: list[Role] = ["user", "item"] if is_code(name) else ["time", "rating"]
        return next((each for each in roles if parts.intersection(_WORDS[each])), None)

    return [n for n, name in enumerate(names) if hint(name) == role]


def names_both_ids(names: Sequence[str]) -> bool:
    return bool(named("user", names) and named("item", names))


def label_position(names: Sequence[str]) -> int | None:
    plain_names = [plain(name) for name in names]
    return next((plain_names.index(label) for label in _LABELS if label in plain_names), None)


def is_count(name: str) -> bool:
    return bool(set(words(name)) & set(_COUNTS.split()))


def is_code(name: str) -> bool:
    """Whether numbers under this name identify something rather than measure it."""
    return name.endswith(":token") or bool(set(words(name)) & {"id", "code", "zip", "zipcode", "postcode"})


def is_total(name: str) -> bool:
    return plain(name) in _TOTALS


def is_summary(name: str) -> bool:
    return plain(name) in SUMMARIES


def is_row_number(name: str) -> bool:
    return plain(name) in ("", "id", "index", "row", "rowid", "unnamed0", "indexlevel0")
