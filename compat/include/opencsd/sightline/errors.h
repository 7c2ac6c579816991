/* Error codes, and how much of them the logger shows. */
#ifndef SL_OCSD_ERRORS_H
#define SL_OCSD_ERRORS_H

/* Each row: a code, counting from 0, and the text that clients match, misspellings included. */
#define SL_OCSD_ERRORS(X)                                                                          \
    X(OCSD_OK, "No Error.")                                                                        \
    X(OCSD_ERR_FAIL, "General failure.")                                                           \
    X(OCSD_ERR_MEM, "Internal memory allocation error.")                                           \
    X(OCSD_ERR_NOT_INIT, "Component not initialised.")                                             \
    X(OCSD_ERR_INVALID_ID, "Invalid CoreSight Trace Source ID.")                                   \
    X(OCSD_ERR_BAD_HANDLE, "Invalid handle passed to component.")                                  \
    X(OCSD_ERR_INVALID_PARAM_VAL, "Invalid value parameter passed to component.")                  \
    X(OCSD_ERR_INVALID_PARAM_TYPE, "Type mismatch on abstract interface.")                         \
    X(OCSD_ERR_FILE_ERROR, "File access error")                                                    \
    X(OCSD_ERR_NO_PROTOCOL, "Trace protocol unsupported")                                          \
    X(OCSD_ERR_ATTACH_TOO_MANY, "Cannot attach - attach device limit reached.")                    \
    X(OCSD_ERR_ATTACH_INVALID_PARAM, " Cannot attach - invalid parameter.")                        \
    X(OCSD_ERR_ATTACH_COMP_NOT_FOUND, "Cannot detach - component not found.")                      \
    X(OCSD_ERR_RDR_FILE_NOT_FOUND, "source reader - file not found.")                              \
    X(OCSD_ERR_RDR_INVALID_INIT, "source reader - invalid initialisation parameter.")              \
    X(OCSD_ERR_RDR_NO_DECODER, "source reader - not trace decoder set.")                           \
    X(OCSD_ERR_DATA_DECODE_FATAL, "A decoder in the data path has returned a fatal error.")        \
    X(OCSD_ERR_DFMTR_NOTCONTTRACE, "Trace input to deformatter none-continuous")                   \
    X(OCSD_ERR_DFMTR_BAD_FHSYNC, "Bad frame or half frame sync in trace deformatter")              \
    X(OCSD_ERR_BAD_PACKET_SEQ, "Bad packet sequence")                                              \
    X(OCSD_ERR_INVALID_PCKT_HDR, "Invalid packet header")                                          \
    X(OCSD_ERR_PKT_INTERP_FAIL, "Interpreter failed - cannot recover - bad data or sequence")      \
    X(OCSD_ERR_UNSUPPORTED_ISA, "ISA not supported in decoder")                                    \
    X(OCSD_ERR_HW_CFG_UNSUPP, "Programmed trace configuration not supported by decodUer.")         \
    X(OCSD_ERR_UNSUPP_DECODE_PKT, "Packet not supported in decoder")                               \
    X(OCSD_ERR_BAD_DECODE_PKT, "Reserved or unknown packet in decoder.")                           \
    X(OCSD_ERR_COMMIT_PKT_OVERRUN,                                                                 \
      "Overrun in commit packet stack - tried to commit more than available")                      \
    X(OCSD_ERR_MEM_NACC, "Unable to access required memory address.")                              \
    X(OCSD_ERR_RET_STACK_OVERFLOW,                                                                 \
      "Internal return stack overflow checks failed - popped more than we pushed.")                \
    X(OCSD_ERR_DCDT_NO_FORMATTER, "No formatter in use - operation not valid.")                    \
    X(OCSD_ERR_MEM_ACC_OVERLAP, "Attempted to set an overlapping range in memory access map.")     \
    X(OCSD_ERR_MEM_ACC_FILE_NOT_FOUND, "Memory access file could not be opened.")                  \
    X(OCSD_ERR_MEM_ACC_FILE_DIFF_RANGE,                                                            \
      "Attempt to re-use the same memory access file for a different address range.")              \
    X(OCSD_ERR_MEM_ACC_RANGE_INVALID, "Address range in accessor set to invalid values.")          \
    X(OCSD_ERR_MEM_ACC_BAD_LEN,                                                                    \
      "Memory accessor returned a bad read length value (larger than requested.")                  \
    X(OCSD_ERR_TEST_SNAPSHOT_PARSE, "Test snapshot file parse error")                              \
    X(OCSD_ERR_TEST_SNAPSHOT_PARSE_INFO, "Test snapshot file parse information")                   \
    X(OCSD_ERR_TEST_SNAPSHOT_READ, "test snapshot reader error")                                   \
    X(OCSD_ERR_TEST_SS_TO_DECODER, "test snapshot to decode tree conversion error")                \
    X(OCSD_ERR_DCDREG_NAME_REPEAT,                                                                 \
      "Attempted to register a decoder with the same name as another one.")                        \
    X(OCSD_ERR_DCDREG_NAME_UNKNOWN,                                                                \
      "Attempted to find a decoder with a name that is not known in the library.")                 \
    X(OCSD_ERR_DCDREG_TYPE_UNKNOWN,                                                                \
      "Attempted to find a decoder with a type that is not known in the library.")                 \
    X(OCSD_ERR_DCDREG_TOOMANY, "Attempted to register too many custom decoders")                   \
    X(OCSD_ERR_DCD_INTERFACE_UNUSED,                                                               \
      "Attempt to connect or use and interface not supported by this decoder.")                    \
    X(OCSD_ERR_INVALID_OPCODE, "Illegal Opode found while decoding program memory.")               \
    X(OCSD_ERR_I_RANGE_LIMIT_OVERRUN,                                                              \
      "An optional limit on consecutive instructions in range during decode has been exceeded.")   \
    X(OCSD_ERR_BAD_DECODE_IMAGE, "Mismatch between trace packets and decode image.")               \
    X(OCSD_ERR_LAST, "No error - error code end marker")

#define SL_OCSD_ENUMERATOR(name, text) name,
typedef enum _ocsd_err_t { SL_OCSD_ERRORS(SL_OCSD_ENUMERATOR) } ocsd_err_t;
#undef SL_OCSD_ENUMERATOR

/* A message is logged if its severity is no higher than the logger's verbosity. */
typedef enum _ocsd_err_severity_t {
    OCSD_ERR_SEV_NONE,
    OCSD_ERR_SEV_ERROR,
    OCSD_ERR_SEV_WARN,
    OCSD_ERR_SEV_INFO
} ocsd_err_severity_t;

/* Where the logger writes. */
#define C_API_MSGLOGOUT_FLG_NONE 0
#define C_API_MSGLOGOUT_FLG_FILE 1
#define C_API_MSGLOGOUT_FLG_STDERR 2
#define C_API_MSGLOGOUT_FLG_STDOUT 4
#define C_API_MSGLOGOUT_MASK 7

typedef void (*FnDefLoggerPrintStrCB)(const void *context, const char *text, int length);

#endif
