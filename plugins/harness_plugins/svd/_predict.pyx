from libc.stdint cimport int32_t

from harness.native.vector cimport hot
from harness_plugins.svd.narrow cimport any_dot


cdef hot add_products(
    const int32_t* users, const int32_t* items, const float* user_factors, const float* item_factors,
    Py_ssize_t width, float* out, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(count):
        out[row] += any_dot(user_factors + users[row] * width, item_factors + items[row] * width, width)


def predict(
    const int32_t[::1] users, const int32_t[::1] items, float mean,
    const float[:] user_biases, const float[:] item_biases,
    const float[:, ::1] user_factors, const float[:, ::1] item_factors, float[::1] out,
):
    cdef Py_ssize_t row, width = min(user_factors.shape[1], item_factors.shape[1])
    cdef Py_ssize_t n_users = min(user_biases.shape[0], user_factors.shape[0])
    cdef Py_ssize_t n_items = min(item_biases.shape[0], item_factors.shape[0])
    with nogil:
        for row in range(out.shape[0]):
            if not (0 <= users[row] < n_users and 0 <= items[row] < n_items):
                raise IndexError("a query names a user or an item outside the model")
            out[row] = mean + user_biases[users[row]] + item_biases[items[row]]
        add_products(
            &users[0], &items[0], &user_factors[0, 0], &item_factors[0, 0], width, &out[0], out.shape[0]
        )
