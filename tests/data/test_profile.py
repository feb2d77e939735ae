import harness
from harness.data.profile import profile
from harness.results.records import DatasetRecord
from samples import planted, ratings_of


def test_a_worked_case():
    rows = ratings_of([0, 0, 0, 2], [0, 1, 2, 0], [0.05, 4, 4, 2], [0, 1_500_000, 0, 0])
    record = DatasetRecord(name="", use="", synthetic=False, fingerprint="", **profile(harness.Data(rows)))
    assert (record.ratings, record.users, record.items, record.min, record.max) == (4, 2, 3, 0.05, 4)
    assert (record.first_time, record.last_time) == ("1970-01-01T00:00:00Z", "1970-01-01T00:00:01.500000Z")
    assert record.value_counts == [(0.05, 1), (2, 1), (4, 2)]
    assert (record.user_activity[::100], record.item_popularity[::50]) == ([1, 3], [1, 1, 2])


def test_many_values_are_counted_in_bins():
    counts = profile(harness.Data(planted()))["value_counts"]
    assert (len(counts), sum(count for _, count in counts)) == (40, 6000)
