# Build the example and boot it on QEMU's virt board:  make -C examples/firmware run CPU=max
TOP := ../..
OUT := $(TOP)/build-firmware
CROSS := aarch64-linux-gnu-
QEMU := qemu-system-aarch64
MACHINE := virt
CPU := cortex-a53
MAIN := main.c
OPTIMISE := -Os

CFLAGS := $(OPTIMISE) -Wall -Wextra -ffreestanding -nostdinc -iwithprefix include -I$(TOP)/include \
	-mgeneral-regs-only -mstrict-align -fno-pie -fno-unwind-tables \
	-fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections
LDFLAGS := -nostdlib -static -no-pie -T link.ld -Wl,--gc-sections,--build-id=none
PMUSTAT := $(wildcard $(TOP)/core/*.c $(TOP)/drivers/*.c)

# -icount gives QEMU an instruction event, and makes every count repeatable.
run: image
	$(QEMU) -machine $(MACHINE),gic-version=2 -cpu $(CPU) -icount shift=0,sleep=off -nodefaults \
		-display none -serial stdio -semihosting -kernel $(OUT)/firmware.elf </dev/null

image:
	@mkdir -p $(OUT)
	$(CROSS)gcc $(CFLAGS) $(LDFLAGS) -I. start.S board.c print.c $(MAIN) $(PMUSTAT) \
		-o $(OUT)/firmware.elf

.PHONY: run image
.SILENT:
