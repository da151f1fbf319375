#include "formats/unsupported.h"

#include <string.h>

#include "base/memory.h"
#include "formats/python_line.h"

#define TO_CSV ".to_csv({csv}, index=False)"
#define WITH_PANDAS(call) "import pandas; pandas." call TO_CSV
#define CONVERTS "This line of Python converts it"
#define CONVERTS_NAMED(thing) CONVERTS ", with the name of the " thing " in place of NAME"
#define FIRST_SHEET "Save it as CSV, or convert its first sheet with this line of Python"

static const struct {
    const char *name, *advice, *code;
    const char *code_if_compressed; /* where `code` takes nothing but a path */
} FORMATS[] = {
    [AE_FORMAT_PARQUET] = {"a Parquet file", CONVERTS, WITH_PANDAS("read_parquet({source})"), NULL},
    [AE_FORMAT_FEATHER] = {"a Feather (Arrow) file", CONVERTS, WITH_PANDAS("read_feather({source})"), NULL},
    [AE_FORMAT_ARROW_STREAM] = {"an Arrow stream", CONVERTS,
                                "import pyarrow; pyarrow.ipc.open_stream({source}).read_pandas()" TO_CSV,
                                NULL},
    [AE_FORMAT_ORC] = {"an ORC file", CONVERTS, WITH_PANDAS("read_orc({source})"), NULL},
    [AE_FORMAT_XLSX] = {"an Excel workbook (xlsx)", FIRST_SHEET, WITH_PANDAS("read_excel({source})"), NULL},
    [AE_FORMAT_XLS] = {"an Excel workbook (xls)", FIRST_SHEET, WITH_PANDAS("read_excel({source})"), NULL},
    [AE_FORMAT_ODS] = {"an OpenDocument spreadsheet (ods)", FIRST_SHEET,
                       WITH_PANDAS("read_excel({source}, engine='odf')"), NULL},
    [AE_FORMAT_HDF5] = {"an HDF5 file", CONVERTS_NAMED("data set"),
                        "import h5py, numpy; numpy.save({npy}, h5py.File({source})['NAME'])", NULL},
    [AE_FORMAT_NETCDF] = {"a NetCDF file", CONVERTS_NAMED("variable"),
                          "import numpy, scipy.io; numpy.save({npy}, scipy.io.netcdf_file({source}, "
                          "mmap=False).variables['NAME'][:])",
                          NULL},
    [AE_FORMAT_MAT5] = {"a MATLAB file (MAT version 5)", CONVERTS_NAMED("variable"),
                        "import numpy, scipy.io; numpy.save({npy}, scipy.io.loadmat({source})['NAME'])",
                        NULL},
    [AE_FORMAT_MAT73] = {"a MATLAB file (MAT version 7.3)", CONVERTS_NAMED("variable"),
                         "import h5py, numpy; numpy.save({npy}, h5py.File({source})['NAME'][:].T)", NULL},
    [AE_FORMAT_JSON] = {"a JSON file", CONVERTS, WITH_PANDAS("read_json({source})"), NULL},
    [AE_FORMAT_JSON_LINES] = {"a JSON Lines file", CONVERTS, WITH_PANDAS("read_json({source}, lines=True)"),
                              NULL},
    [AE_FORMAT_PICKLE] =
        {"a Python pickle",
         "Loading one can run any code. If you trust the file, this line of Python converts it",
         WITH_PANDAS("DataFrame(pandas.read_pickle({source}))"), NULL},
    [AE_FORMAT_SQLITE] =
        {"an SQLite database", CONVERTS_NAMED("table"),
         "import pandas, sqlite3; pandas.read_sql('select * from NAME', "
         "sqlite3.connect({source}))" TO_CSV,
         "import pandas, sqlite3; db = sqlite3.connect(':memory:'); "
         "db.deserialize({source}.read()); pandas.read_sql('select * from NAME', db)" TO_CSV},
    [AE_FORMAT_STATA] = {"a Stata file", CONVERTS, WITH_PANDAS("read_stata({source})"), NULL},
    [AE_FORMAT_R] = {"an R data file", "This line of Python converts its first object",
                     "import pyreadr; next(iter(pyreadr.read_r({path}).values()))" TO_CSV, NULL},
    [AE_FORMAT_TAR] = {"a tar archive", AE_UNPACK_IT, NULL, NULL},
    [AE_FORMAT_7Z] = {"a 7z archive", AE_UNPACK_IT, NULL, NULL},
    [AE_FORMAT_RAR] = {"a RAR archive", AE_UNPACK_IT, NULL, NULL},
    [AE_FORMAT_LZ4] = {"an LZ4 file", AE_UNPACK_IT, NULL, NULL},
};

#define SIGNATURE(format, offset, bytes) {format, offset, sizeof(bytes) - 1, bytes}

/* A workbook is a ZIP archive, and gets here only from within another compressed file. */
enum { FIRST_ZIP_NAME = 30 };

/* The first that matches decides. */
static const struct {
    ae_unsupported_format format;
    size_t offset, length;
    const char *bytes;
} SIGNATURES[] = {
    SIGNATURE(AE_FORMAT_PARQUET, 0, "PAR1"),
    SIGNATURE(AE_FORMAT_FEATHER, 0, "ARROW1"),
    SIGNATURE(AE_FORMAT_FEATHER, 0, "FEA1"),
    SIGNATURE(AE_FORMAT_ARROW_STREAM, 0, "\xFF\xFF\xFF\xFF"),
    SIGNATURE(AE_FORMAT_ORC, 0, "ORC"),
    SIGNATURE(AE_FORMAT_XLSX, FIRST_ZIP_NAME, "[Content_Types].xml"),
    SIGNATURE(AE_FORMAT_XLSX, FIRST_ZIP_NAME, "_rels/.rels"),
    SIGNATURE(AE_FORMAT_XLSX, FIRST_ZIP_NAME, "docProps/"),
    SIGNATURE(AE_FORMAT_XLSX, FIRST_ZIP_NAME, "xl/"),
    SIGNATURE(AE_FORMAT_XLS, 0, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
    SIGNATURE(AE_FORMAT_ODS, FIRST_ZIP_NAME, "mimetypeapplication/vnd.oasis.opendocument.spreadsheet"),
    SIGNATURE(AE_FORMAT_MAT5, 0, "MATLAB 5.0 MAT-file"),
    SIGNATURE(AE_FORMAT_MAT73, 0, "MATLAB 7.3 MAT-file"),
    SIGNATURE(AE_FORMAT_HDF5, 0, "\x89HDF\r\n\x1A\n"),
    SIGNATURE(AE_FORMAT_HDF5, 512, "\x89HDF\r\n\x1A\n"),
    SIGNATURE(AE_FORMAT_NETCDF, 0, "CDF\1"),
    SIGNATURE(AE_FORMAT_NETCDF, 0, "CDF\2"),
    SIGNATURE(AE_FORMAT_PICKLE, 0, "\x80\2"),
    SIGNATURE(AE_FORMAT_PICKLE, 0, "\x80\3"),
    SIGNATURE(AE_FORMAT_PICKLE, 0, "\x80\4\x95"),
    SIGNATURE(AE_FORMAT_PICKLE, 0, "\x80\5\x95"),
    SIGNATURE(AE_FORMAT_SQLITE, 0, "SQLite format 3\0"),
    SIGNATURE(AE_FORMAT_STATA, 0, "<stata_dta>"),
    SIGNATURE(AE_FORMAT_R, 0, "X\n\0\0\0"),
    SIGNATURE(AE_FORMAT_R, 0, "RDX2\n"),
    SIGNATURE(AE_FORMAT_R, 0, "RDX3\n"),
    SIGNATURE(AE_FORMAT_TAR, 257, "ustar"),
    SIGNATURE(AE_FORMAT_7Z, 0, "7z\xBC\xAF\x27\x1C"),
    SIGNATURE(AE_FORMAT_RAR, 0, "Rar!\x1A\7"),
    SIGNATURE(AE_FORMAT_LZ4, 0, "\4\x22\x4D\x18"),
};

bool ae_refuse_format(ae_unsupported_format format, const ae_origin *origin, ae_error *error) {
    const char *code = origin->compression && FORMATS[format].code_if_compressed
                           ? FORMATS[format].code_if_compressed
                           : FORMATS[format].code;
    ae_error_set(error, AE_BAD_INPUT, "%s %s, which aetrain does not read. %s%s",
                 origin->compression ? "holds" : "is", FORMATS[format].name, FORMATS[format].advice,
                 code ? ":" : "");
    return code && ae_fail_with_python(error, origin, code, NULL);
}

/* A table's header may well start with PAR1 or ORC, but has no control characters. */
static bool is_binary(const unsigned char *start) {
    for (size_t i = 0; i < AE_START_BYTES; i++)
        if (start[i] < '\t')
            return true;
    return false;
}

bool ae_check_signature(const unsigned char start[AE_START_BYTES], const ae_origin *origin, ae_error *error) {
    for (size_t i = 0; i < AE_COUNT(SIGNATURES); i++)
        if (memcmp(start + SIGNATURES[i].offset, SIGNATURES[i].bytes, SIGNATURES[i].length) == 0 &&
            (SIGNATURES[i].offset != FIRST_ZIP_NAME || ae_compression_of(start) == AE_ZIP) &&
            is_binary(start))
            return ae_refuse_format(SIGNATURES[i].format, origin, error);
    return true;
}
