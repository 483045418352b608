/* The virt board's RAM starts at 1 GiB, where QEMU puts the device tree. */
ENTRY(_start)

SECTIONS
{
	. = 0x40200000;
	.text : { *(.text .text.*) *(.rodata .rodata.*) }
	. = ALIGN(0x10000);
	.data : { *(.data .data.*) }
	.bss : { *(.bss .bss.*) }
}
