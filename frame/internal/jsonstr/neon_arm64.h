// Instructions that Go's assembler lacks, on 16 bytes. They take the numbers of
// vector registers, in Go's order.
#define NEON(code, m, n, d) WORD $(code | m<<16 | n<<5 | d)

#define BIC_B(m, n, d)   NEON(0x4e601c00, m, n, d)
#define CMHI_B(m, n, d)  NEON(0x6e203400, m, n, d)
#define UMAXP_B(m, n, d) NEON(0x6e20a400, m, n, d)
#define UQSUB_B(m, n, d) NEON(0x6e202c00, m, n, d)
