from simstudy.config.loading import load_request
from simstudy.study.replicate import Block

STUDY = {
    "name": "shared",
    "seed": 1,
    "replications": 30,
    "design": {"persons": [60]},
    "population": {"factors": 2, "items_per_factor": 4, "loadings": 0.6, "thresholds": {"uniform": [-1, 1]}},
    "analysis": {
        "estimators": ["tetrachoric", "pearson"],
        "smoothers": ["none", "higham", "bentler_yuan"],
        "rules": ["kaiser", "map", {"method": "parallel", "reference": "normal", "draws": 20}],
    },
}


def test_sharing_outcomes_among_smoothers_changes_no_row():
    config = load_request(STUDY).config
    block = Block.of(config, config.design.conditions()[0], config.recipes, range(1, 31))
    by_recipe = [
        [block.outcome(data, evidence, recipe) for data, evidence in block.data_sets()]
        for recipe in block.recipes
    ]
    alone = [outcome for of_data_set in zip(*by_recipe, strict=True) for outcome in of_data_set]
    assert block.compute() == alone
    tetrachoric = by_recipe[0]
    assert 0 < sum(outcome.indefinite for outcome in tetrachoric) < len(tetrachoric)
