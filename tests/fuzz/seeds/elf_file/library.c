#include <sys/sdt.h>

int elsewhere(int);

__attribute__((noinline)) int leaf(int n)
{
	DTRACE_PROBE1(demo, leaf, n);
	return n > 9 ? elsewhere(n) : n * 3;
}

static inline int twice(int n)
{
	return 2 * elsewhere(n);
}

int walk(int n)
{
	while (n & 7)
		n = twice(n);
	return leaf(n);
}
