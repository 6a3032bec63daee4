// Instructions that Go's assembler lacks. They take the numbers of vector registers,
// in Go's order, and are named for the lanes that they read.
#define NEON(code, m, n, d) WORD $(code | m<<16 | n<<5 | d)

#define BIC_B(m, n, d)    NEON(0x4e601c00, m, n, d)
#define CMHI_S(m, n, d)   NEON(0x6ea03400, m, n, d)
#define CMHI_D(m, n, d)   NEON(0x6ee03400, m, n, d)
#define MLA_S(m, n, d)    NEON(0x4ea09400, m, n, d)
#define MUL_S(m, n, d)    NEON(0x4ea09c00, m, n, d)
#define SMAX_B(m, n, d)   NEON(0x4e206400, m, n, d)
#define SMAXV_B(n, d)     NEON(0x4e30a800, 0, n, d)
#define SMIN_B(m, n, d)   NEON(0x4e206c00, m, n, d)
#define SQADD_B(m, n, d)  NEON(0x4e200c00, m, n, d)
#define UMLAL_S(m, n, d)  NEON(0x2ea08000, m, n, d)
#define UMLAL2_S(m, n, d) NEON(0x6ea08000, m, n, d)
#define UMULL_S(m, n, d)  NEON(0x2ea0c000, m, n, d)
#define USHL_S(m, n, d)   NEON(0x6ea04400, m, n, d)
#define USHL_D(m, n, d)   NEON(0x6ee04400, m, n, d)
#define USUBL_S(m, n, d)  NEON(0x2ea02000, m, n, d)
#define SHRN4_H(n, d)     NEON(0x0f0c8400, 0, n, d)

// SPLAT fills V with copies of eight bytes.
#define SPLAT(bytes, V) MOVD $bytes, R15; VDUP R15, V.D2
