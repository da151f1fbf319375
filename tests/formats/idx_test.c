#include "formats/idx.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

TESTS(every_type_is_read_plain_and_compressed, 2 * AE_TYPE_COUNT) {
    static const double EXTREMES[AE_TYPE_COUNT][2] = {
        {0, 255}, {-128, 127}, {-32768, 258}, {-2147483648.0, 66051}, {-0.375, 1e10}, {-0.1, 1e300}};
    const ae_type type = (ae_type)(_i / 2);
    const char *path = _i % 2 ? "a.gz" : "a";
    const double values[6] = {EXTREMES[type][0], 1, 2, 3, 4, EXTREMES[type][1]};
    double read[6];
    ae_tensor tensor;
    write_idx(path, (ae_tensor){type, 3, {2, 1, 3}, NULL}, values);
    OK(ae_idx_read(path, &tensor, &error));
    ck_assert(tensor.type == type && tensor.rank == 3 && tensor.shape[0] == 2 && tensor.shape[2] == 3);
    ae_tensor_doubles(&tensor, 0, 6, read);
    for (size_t i = 0; i < 6; i++)
        ck_assert_double_eq(read[i], values[i]);
    free(tensor.data);
}

TESTS(a_file_cut_anywhere_is_refused_by_name, 2) {
    const char *path = _i ? "cut.gz" : "cut.idx";
    struct stat status;
    ae_tensor tensor;
    write_crosses(path, 5, 1);
    ck_assert_int_eq(stat(path, &status), 0);
    for (off_t size = status.st_size; size-- > 0;) {
        ck_assert_int_eq(truncate(path, size), 0);
        REFUSED(ae_idx_read(path, &tensor, &error), path);
        MENTIONS(error.message, "again");
    }
}

TEST(a_header_is_not_believed) {
    ae_tensor tensor;
    write_idx("huge", (ae_tensor){AE_F64, 2, {1000000000, 1000000}, NULL}, NULL);
    REFUSED(ae_idx_read("huge", &tensor, &error), "truncated");
    write_idx("wide", (ae_tensor){AE_U8, 4, {1, UINT32_MAX, UINT32_MAX, UINT32_MAX}, NULL}, NULL);
    REFUSED(ae_idx_read("wide", &tensor, &error), "limits");
    write_idx("empty", (ae_tensor){AE_U8, 2, {0, 5}, NULL}, NULL);
    REFUSED(ae_idx_read("empty", &tensor, &error), "no values");
    OK(ae_write_bytes("long", "\0\0\x08\x01\0\0\0\x01xy", 10, &error));
    REFUSED(ae_idx_read("long", &tensor, &error), "more than");
    write_text("page", "<html>");
    REFUSED(ae_idx_read("page", &tensor, &error), "not an IDX file");
    REFUSED(ae_idx_read("absent", &tensor, &error), "make data");
    REFUSED(ae_idx_read(".", &tensor, &error), "directory");
}
