/* Changes to the linker's own script. */
SECTIONS {
	/*
	 * These libraries ask the CPU for its features as the program starts, which in a virtual machine
	 * traps each time. libc.c runs them when one is first needed.
	 */
	.late_init : {
		late_init_start = .;
		KEEP(*libnettle.a:*(.init_array*))
		KEEP(*liblzma.a:*(.init_array*))
		late_init_end = .;
	}
	/DISCARD/ : {
		/* OpenSSL does this again on first use. */
		*libcrypto.a:*(.init .init_array*)
		/* Nothing here throws, and no thread is cancelled. */
		*(EXCLUDE_FILE(*crt*.o) .eh_frame)
	}
} INSERT AFTER .fini_array;
