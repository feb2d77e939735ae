import numpy as np

import harness


class Cliques(harness.Dataset):
    """Users fall into cliques, and each clique agrees about every item."""

    synthetic = True

    users: int = harness.parameter(500, "How many users.", ge=1)
    items: int = harness.parameter(200, "How many items.", ge=1)

    def load(self, runtime: harness.Runtime) -> harness.Data:
        rng = runtime.rng()
        opinions = rng.normal(3, 0.7, self.items) + rng.normal(0, 0.7, (4, self.items))
        users, items = np.nonzero(rng.random((self.users, self.items)) < 0.2)
        stars = opinions[users % 4, items] + rng.normal(0, 0.3, len(users))
        catalog = harness.Catalog(
            user_ids=harness.Ids.of(range(self.users)), item_ids=harness.Ids.of(range(self.items))
        )
        rows = harness.Ratings(users=users, items=items, values=stars.round().clip(1, 5), catalog=catalog)
        return harness.Data(rows)


@harness.hookimpl
def harness_datasets() -> dict[str, type[harness.Dataset]]:
    return {"cliques": Cliques}
