from harness_plugins.als.problem cimport Problem

cdef enum:
    TEAM = 4


cdef struct Workspace:
    # Vectors of unknowns. The team's points lie one after another, as do its directions.
    float* point
    float* slope
    float* direction
    float* product
    # The objective at the point.
    double loss
    float steepness
    bint solved


# Problems that take their steps together, so that G is fetched once for all, and one's waits hide behind
# another's work. No result depends on who shares a team.
cdef struct Team:
    Py_ssize_t count
    Py_ssize_t rows[TEAM]
    Problem problems[TEAM]
    Workspace spaces[TEAM]
    float* shared_products
    # For the exact solver: a square matrix and one more row.
    float* matrix


# Moves each point by this many conjugate-gradient steps or, with none, to the minimum.
cdef void minimise(Team* team, Py_ssize_t steps) noexcept nogil
