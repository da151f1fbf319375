/* tests/python/test_conversions.py runs the lines of Python that these messages give. */
#include "compress.h"

static ae_data *read_data(const char *path) {
    return ae_data_read(path, (ae_read_options){.decimal = AE_DECIMAL_COUNT, .budget = SIZE_MAX}, &error);
}

#define SAMPLE(offset, bytes, name, call) {offset, sizeof(bytes) - 1, bytes, name, call}

static const struct {
    size_t offset, size;
    const char *bytes, *name, *call;
} SAMPLES[] = {
    SAMPLE(0, "PAR1\x15\4\x15\0", "a Parquet file", "read_parquet("),
    SAMPLE(0, "ARROW1\0\0", "a Feather (Arrow) file", "read_feather("),
    SAMPLE(0, "\xFF\xFF\xFF\xFFx\0\0\0", "an Arrow stream", "open_stream("),
    SAMPLE(0, "ORC\n\3\0", "an ORC file", "read_orc("),
    SAMPLE(0, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1\0", "an Excel workbook (xls)", "read_excel("),
    SAMPLE(0, "\x89HDF\r\n\x1A\n\0", "an HDF5 file", "h5py.File("),
    SAMPLE(512, "\x89HDF\r\n\x1A\n\0", "an HDF5 file", "h5py.File("),
    SAMPLE(0, "CDF\1\0", "a NetCDF file", "netcdf_file("),
    SAMPLE(0, "MATLAB 5.0 MAT-file, Platform: posix\0\1IM", "(MAT version 5)", "loadmat("),
    SAMPLE(0, "MATLAB 7.3 MAT-file, Platform: GLNXA64\0\2IM", "(MAT version 7.3)", "[:].T"),
    SAMPLE(0, "\x80\4\x95\x10\0", "a Python pickle", "If you trust the file"),
    SAMPLE(0, "SQLite format 3\0", "an SQLite database", "read_sql("),
    SAMPLE(0, "<stata_dta><header>\0", "a Stata file", "read_stata("),
    SAMPLE(0, "X\n\0\0\0\3", "an R data file", "pyreadr.read_r('t')"),
    SAMPLE(257, "ustar\0", "a tar archive", "Unpack it"),
    SAMPLE(0, "7z\xBC\xAF\x27\x1C\0\4", "a 7z archive", "Unpack it"),
    SAMPLE(0, "Rar!\x1A\7\1\0", "a RAR archive", "Unpack it"),
    SAMPLE(0, "\4\x22\x4D\x18", "an LZ4 file", "Unpack it"),
    SAMPLE(0, "{\"a\": 1, \"b\": \"}\\\"\"}\r\n{\"a\": NaN, \"b\": null}\r\n", "a JSON Lines file",
           "lines=True"),
    SAMPLE(0, "[1, 2.5e-3]\n[3, -4]\n", "a JSON Lines file", "lines=True"),
    SAMPLE(0, AE_BOM "[\n  {\"a\": true},\n  {\"a\": false}\n]\n", "a JSON file", "read_json("),
    SAMPLE(0, " {\"a\":{\"0\":1,\"1\":2}}", "a JSON file", "read_json("),
};

TESTS(a_format_is_refused_by_name_plain_or_compressed, AE_COUNT(SAMPLES)) {
    char bytes[AE_START_BYTES] = {0};
    memcpy(bytes + SAMPLES[_i].offset, SAMPLES[_i].bytes, SAMPLES[_i].size);
    for (ae_compression compression = AE_UNCOMPRESSED; compression <= AE_ZIP; compression++) {
        write_compressed("t", compression, bytes, SAMPLES[_i].offset + SAMPLES[_i].size);
        REFUSED(read_data("t"), SAMPLES[_i].name);
        MENTIONS(error.message, compression ? "t holds a" : "t is a");
        MENTIONS(error.message, SAMPLES[_i].call);
    }
}

TEST(formats_that_are_zip_archives_are_told_by_their_members) {
    write_text("x", "x");
    write_zip("t", "", SETTINGS("[Content_Types].xml", "x", "_rels/.rels", "x", "xl/workbook.xml", "x"));
    REFUSED(read_data("t"), "t is an Excel workbook (xlsx)");
    MENTIONS(error.message, "\n    import pandas; pandas.read_excel('t').to_csv('t.csv', index=False)");
    compress_file("t", AE_GZIP);
    REFUSED(read_data("t"), "t holds an Excel workbook (xlsx)");
    MENTIONS(error.message,
             "import io, gzip; import pandas; pandas.read_excel(io.BytesIO(gzip.open('t').read()))");
    write_zip("t", "", SETTINGS("mimetype", "x", "styles.xml", "x", "content.xml", "x"));
    REFUSED(read_data("t"), "t is an OpenDocument spreadsheet");
}

TEST(json_lines_are_known_however_long_the_first_is) {
    for (size_t line = 0; line < 2; line++) {
        put_bytes("t", "ab", "{\"values\": [", 12);
        put_bytes("t", "ab", memset(scratch(100000, 1), '7', 100000), 100000);
        put_bytes("t", "ab", "]}\n", 3);
    }
    REFUSED(read_data("t"), "a JSON Lines file");
}

static const char *const HEADERS[] = {"PAR1,PAR2", "ORC,ELF",  "BZh9,b", "[mm],[kg]", "[1],[2]",
                                      "{a},{b}",   "P1,P2",    "P1 P2",  "P5\tP6",    "[0; 1),x",
                                      "MM,II",     "ARROW1,b", "%,%%",   "[1] x,b",   "{\"a\"},{\"b\"}"};

TESTS(a_table_that_starts_like_another_format_is_a_table, AE_COUNT(HEADERS)) {
    const int separator = strchr(HEADERS[_i], ',') ? ',' : HEADERS[_i][2];
    FILE *file = fopen("t", "w");
    fprintf(file, "%s\n1%c2\n4%c3\n", HEADERS[_i], separator, separator);
    ck_assert_int_eq(fclose(file), 0);
    const loaded_rows *read = load_rows("t", NULL);
    OK(read);
    for (size_t i = 0; i < 4; i++)
        ck_assert_double_eq(read->features[i], ((double[]){1, 2, 4, 3})[i]);
}

TESTS(so_is_a_lone_column, 2) {
    write_text("t", _i ? "P2\n1\n1\n255\n7\n" : "[1]\n1\n1\n255\n7\n");
    const loaded_rows *read = load_rows("t", NULL);
    OK(read);
    ck_assert_uint_eq(read->rows, 4);
}

TEST(a_name_stays_text_in_the_line_of_python) {
    const char *path = "é'); \\{csv}\n\xFF\xE2\x80\xAE\xE2\x80\xAC";
    put_bytes(path, "wb", "PAR1\x15\0", 6);
    REFUSED(read_data(path), "read_parquet('é\\'); \\\\{csv}\\x0a\\udcff\\U0000202e\\U0000202c')");
}
