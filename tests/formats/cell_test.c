#include "formats/cell.h"

#include "support.h"

/* NaN stands for "no number". */
static const struct {
    const char *text;
    double with_point, with_comma;
} CELLS[] = {
    {"12", 12, 12},
    {"-0.5", -0.5, NAN},
    {"+,5", NAN, 0.5},
    {"1.", 1, NAN},
    {"1,234", 1234, 1.234},
    {"0,234", NAN, 0.234},
    {"1.234,5", NAN, 1234.5},
    {"1,234,567.25", 1234567.25, NAN},
    {"12,34.5", NAN, NAN},
    {"1 234,5", NAN, 1234.5},
    {"1'000", 1000, 1000},
    {"1,5E-3", NAN, 0.0015},
    {"\u22123", -3, -3},
    {"12.5%", 0.125, NAN},
    {"-$4.50", -4.5, NAN},
    {"4,5\u00A0\u20AC", NAN, 4.5},
    {"(7)", -7, -7},
    {"(7", NAN, NAN},
    {"1e", NAN, NAN},
    {"0x10", NAN, NAN},
    {"2024-01-02", NAN, NAN},
    {"1.2.2024", NAN, NAN},
    {"-", NAN, NAN},
    {"-Inf", -INFINITY, -INFINITY},
    {"1e999", INFINITY, INFINITY},
};

TESTS(a_cell_reads_as_a_person_would_read_it, AE_COUNT(CELLS)) {
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++) {
        const double expected = mark == AE_DECIMAL_POINT ? CELLS[_i].with_point : CELLS[_i].with_comma;
        double value = NAN;
        ck_assert_msg(ae_cell_number(CELLS[_i].text, mark, &value) == !isnan(expected), "%s", CELLS[_i].text);
        ck_assert_msg(isnan(expected) || value == expected, "%s is %.17g", CELLS[_i].text, value);
    }
}

TEST(any_printed_double_comes_back_exactly) {
    const double *fractions = random_values(1, 2000, -1, 1), *powers = random_values(2, 2000, -300, 300);
    for (size_t i = 0; i < 2000; i++) {
        const double value = fractions[i] * pow(10, i % 2 ? powers[i] : powers[i] / 50);
        char text[40];
        double read;
        snprintf(text, sizeof text, "%.17g", value);
        ck_assert(ae_cell_number(text, AE_DECIMAL_POINT, &read) && read == value);
    }
}
