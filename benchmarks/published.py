"""Published test MRR, for the tables. None is a figure that its paper does not give."""

TASKS = ("link", "triple", "conditional")
#: From Xiong et al., 2024, Tables 3 to 5 and 9.
NESTED = {
    "NestE-Q_DBHE": (0.284, 0.809, 0.930),
    "NestE-H_DBHE": (0.266, 0.806, 0.912),
    "NestE-S_DBHE": (0.272, 0.809, 0.910),
    "NestE-QB_DBHE": (0.289, 0.847, 0.931),
    "NestE-HB_DBHE": (0.271, 0.842, 0.918),
    "NestE-SB_DBHE": (0.273, 0.862, 0.919),
    "BiVE-Q_DBHE": (0.271, 0.687, 0.852),
    "BiVE-H_DBHE": (None, 0.648, None),
    "BiVE-S_DBHE": (None, 0.645, None),
    "BiVE-B_DBHE": (0.274, 0.718, 0.858),
    "BiVE-HB_DBHE": (None, 0.703, None),
    "BiVE-SB_DBHE": (None, 0.712, None),
    "NestE-QB_FBH": (None, 0.898, 0.935),
    "NestE-SB_FBH": (None, 0.922, 0.934),
    "NestE-QB_FBHE": (0.371, 0.845, 0.865),
    "NestE-SB_FBHE": (0.355, 0.851, 0.867),
}
#: From Li, Su and Gao: without and with the Lie map.
DATED = {
    "ICEWS14": {
        "TComplEx": (0.553, 0.562),
        "TNTComplEx": (0.557, 0.563),
        "TeLM": (0.506, 0.545),
        "TeAST": (0.534, 0.561),
    },
    "ICEWS05-15": {"TNTComplEx": (0.60, 0.602), "TeAST": (0.488, 0.592)},
}
#: The best that we know of, by any method.
RECORDS = {
    "DBHE": (0.296, 0.862, 0.931),
    "FBHE": (0.401, 0.851, 0.867),
    "FBH": (None, 0.946, 0.935),
    "ICEWS14": (0.651,),
    "ICEWS05-15": (0.694,),
}


def figures(name):
    """A run's published figures, by task."""
    model, dataset = name.split("_")[:2]
    if dataset in DATED:
        return {"link": DATED[dataset][model.removesuffix("-Lie")][model.endswith("-Lie")]}
    return dict(zip(TASKS, NESTED[f"{model}_{dataset}"], strict=True))
