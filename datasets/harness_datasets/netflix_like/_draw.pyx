# Each user's films, dates and scores, drawn from that user's own random stream.
#
# Only arithmetic and square roots are used, which give the same bits on every machine.

from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from harness.native.random cimport next_below, next_bits, next_uniform, stream
from harness.native.vector cimport LANES, dot

import numpy as np

# Deviations of the parts of a score, which is roughly in stars.
cdef double USER_BIAS = 0.36, USER_TREND = 0.3, MOOD = 0.22, TASTE = 0.6, TASTE_TREND = 0.3, NOISE = 0.61
# Users who rate little are kinder and harder to predict.
cdef double NEWCOMER_BIAS = 0.1, NEWCOMER_NOISE = 0.65
# The correlation between what draws a user to a film and what the user then likes.
cdef double TASTE_IN_CHOICE = 0.95
cdef int FILMS_CONSIDERED = 5
cdef int TRIES_BY_FAME = 24


cdef struct Films:
    Py_ssize_t count
    const double* fame_bounds
    const int32_t* fame_index
    Py_ssize_t n_slots
    const float* traits
    # Whether the current user has rated each one.
    uint8_t* seen


cdef struct User:
    uint64_t state
    uint64_t mood_seed
    double bias
    double trend
    double noise
    # When the user is active, as shares of all ratings in order of date.
    double middle
    double span
    double visits
    float taste[LANES]
    float taste_trend[LANES]
    float interest[LANES]


cdef inline double next_normal(uint64_t* state) noexcept nogil:
    """Close to a standard normal: the sum of four uniform 16-bit numbers, centred and scaled."""
    cdef uint64_t bits = next_bits(state)
    cdef int64_t total = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48)
    return (total - 2 * 65535) * (sqrt(3) / 65536)


cdef User new_user(uint64_t state, double n_ratings) noexcept nogil:
    cdef User user
    cdef double newness = 50 / (50 + n_ratings), taste
    cdef Py_ssize_t lane
    user.mood_seed = next_bits(&state)
    user.bias = USER_BIAS * next_normal(&state) + NEWCOMER_BIAS * newness
    user.trend = USER_TREND * next_normal(&state)
    user.noise = NOISE * (0.7 + 0.6 * next_uniform(&state)) + NEWCOMER_NOISE * newness
    user.middle = next_uniform(&state)
    user.span = (1 - newness) * (0.2 + 0.8 * next_uniform(&state))
    user.visits = sqrt(n_ratings * sqrt(n_ratings)) * (0.5 + 1.3 * next_uniform(&state))
    for lane in range(LANES):
        taste = next_normal(&state)
        user.taste[lane] = <float>(TASTE * taste)
        user.taste_trend[lane] = <float>(TASTE_TREND * next_normal(&state))
        user.interest[lane] = <float>(
            TASTE_IN_CHOICE * taste + sqrt(1 - TASTE_IN_CHOICE * TASTE_IN_CHOICE) * next_normal(&state)
        )
    user.state = state
    return user


cdef inline Py_ssize_t unseen_film(const Films* films, uint64_t* state) noexcept nogil:
    cdef Py_ssize_t film
    cdef double point
    for _ in range(TRIES_BY_FAME):
        point = next_uniform(state)
        film = films.fame_index[<Py_ssize_t>(point * films.n_slots)]
        while films.fame_bounds[film] < point:
            film += 1
        if not films.seen[film]:
            return film
    # This user has seen all the famous films, and browses the whole catalogue.
    while True:
        film = next_below(state, films.count)
        if not films.seen[film]:
            return film


cdef inline Py_ssize_t choose_film(const Films* films, User* user) noexcept nogil:
    """The most appealing of a few unseen films that come to mind."""
    cdef Py_ssize_t film, best = unseen_film(films, &user.state)
    cdef float appeal, best_appeal = dot(user.interest, films.traits + best * LANES, LANES)
    for _ in range(FILMS_CONSIDERED - 1):
        film = unseen_film(films, &user.state)
        appeal = dot(user.interest, films.traits + film * LANES, LANES)
        best = film if appeal > best_appeal else best
        best_appeal = max(appeal, best_appeal)
    films.seen[best] = True
    return best


cdef inline double visit_era(User* user) noexcept nogil:
    """When a visit falls, from 0 to 1. Reflecting it at both ends keeps all eras equally busy."""
    cdef double era = user.middle + user.span * (next_uniform(&user.state) - 0.5)
    return 1 - fabs(1 - fabs(era))


cdef inline Py_ssize_t visit_length(User* user, Py_ssize_t n_ratings) noexcept nogil:
    """Mostly a rating or two, now and then a long burst."""
    cdef double chance = next_uniform(&user.state)
    # The sixth power of a uniform number has the mean 1/7.
    cdef double burst = 7 * (chance * chance) * (chance * chance) * (chance * chance)
    return 1 + <Py_ssize_t>(burst * n_ratings / user.visits)


def substream(uint64_t seed, uint64_t number):
    return stream(seed, number)


def normals(uint64_t seed, Py_ssize_t count):
    cdef double[::1] draws = np.empty(count)
    cdef Py_ssize_t position
    for position in range(count):
        draws[position] = next_normal(&seed)
    return np.asarray(draws)


def rate(
    world, Py_ssize_t first_user, Py_ssize_t end_user,
    int32_t[::1] users, int32_t[::1] film_column, float[::1] scores, int64_t[::1] times,
):
    cdef const int64_t[::1] starts = world.starts, day_times = world.day_times
    cdef const int32_t[::1] numbers = world.film_numbers, calendar = world.calendar
    cdef const int32_t[::1] fame_index = world.fame_index
    cdef const double[::1] fame_bounds = world.fame_bounds, generosity = world.day_generosity
    cdef const double[::1] film_biases = world.film_biases, film_trends = world.film_trends
    cdef const float[:, ::1] traits = world.film_traits
    cdef uint8_t[::1] seen = np.empty(world.n_films, np.uint8)
    cdef Films films = Films(
        seen.shape[0], &fame_bounds[0], &fame_index[0], fame_index.shape[0], &traits[0, 0], &seen[0]
    )
    cdef uint64_t seed = world.user_seed, mood
    cdef User user
    cdef Py_ssize_t number, n_ratings, row, visit_start, visit_end, day, film, lane
    cdef double era, age, level
    cdef float taste[LANES]
    with nogil:
        for number in range(first_user, end_user):
            n_ratings = starts[number + 1] - starts[number]
            user = new_user(stream(seed, number), n_ratings)
            memset(films.seen, 0, films.count)
            visit_end = starts[number]
            while visit_end < starts[number + 1]:
                visit_start = visit_end
                visit_end = min(visit_start + visit_length(&user, n_ratings), starts[number + 1])
                era = visit_era(&user)
                day = calendar[min(<Py_ssize_t>(era * calendar.shape[0]), calendar.shape[0] - 1)]
                # From -1 at the start of the user's time to 1 at its end.
                age = 2 * (era - user.middle) / user.span
                mood = stream(user.mood_seed, day)
                level = generosity[day] + user.bias + age * user.trend + MOOD * next_normal(&mood)
                for lane in range(LANES):
                    taste[lane] = user.taste[lane] + <float>age * user.taste_trend[lane]
                for row in range(visit_start, visit_end):
                    film = choose_film(&films, &user)
                    users[row], film_column[row], times[row] = number, numbers[film], day_times[day]
                    scores[row] = <float>(
                        level + film_biases[film] + (era - 0.5) * film_trends[film]
                        + dot(taste, &traits[film, 0], LANES) + user.noise * next_normal(&user.state)
                    )
