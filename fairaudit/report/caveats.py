"""What an audit could not use or had to interpret. No row goes missing without a sentence here."""

from collections.abc import Iterator

from fairaudit.report.sentences import Part
from fairaudit.wording import counted, listed

# More whole numbers than this are more likely a quantity, such as age, than codes for groups.
_MANY_NUMBERS = 20


def caveats(doc: Part, models: list[Part]) -> list[str]:
    """The sentences for some models. One that holds for all of them is given once."""
    each = {model["name"]: list(_of_model(doc, model)) for model in models}
    shared = [text for text in next(iter(each.values()), []) if all(text in texts for texts in each.values())]
    own = [f"{name}: {text}" for name, texts in each.items() for text in texts if text not in shared]
    return [*doc["data"]["notes"], *shared, *own]


def _of_model(doc: Part, model: Part) -> Iterator[str]:
    if model["unpredicted"]:
        yield f"No prediction for {_people(model['unpredicted'])}: they are in no rate."
    if model["unlabelled"] and doc["data"]["label"]:
        yield (
            f"{doc['data']['label']['column']} is unknown for {_people(model['unlabelled'])}: they count in "
            "selection rates and impact ratios, but in no rate that needs the true outcome."
        )
    for attribute in model["attributes"]:
        name, groups = attribute["name"], attribute["groups"]
        if attribute["unknown"]:
            yield f"{name} is unknown for {_people(attribute['unknown'])}: they are in none of its groups."
        if aside := [f"{group['name']} ({group['n']:,})" for group in groups if group["set_aside"]]:
            least = doc["settings"]["min_group_size"]
            yield f"Set aside from the gaps by {name}, with fewer than {_people(least)}: {listed(aside, 30)}."
        if attribute["merged"]:
            merged = (
                f"{group} ({', '.join(f'“{s}”' for s in seen[:8])})" for group, seen in attribute["merged"].items()
            )
            yield f"Spellings of {name} read as one group: {listed(merged, 30)}."
        if len(groups) > _MANY_NUMBERS and all(group["name"].isdigit() for group in groups):
            low, high = (groups[len(groups) * third // 3]["name"] for third in (1, 2))
            yield (
                f"Each of the {len(groups):,} numbers in {name} is a group. If it is a continuous number, cut it "
                f"into bands, as in --sensitive {name}:{low},{high}."
            )


def _people(n: int) -> str:
    return counted(n, "person", "people")
