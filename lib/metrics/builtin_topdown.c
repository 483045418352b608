// SPDX-License-Identifier: MIT
/* Top-down level 1 for machines without tables. Each form gives what the vendor's formula gives. */
#include "metrics/builtin.h"

/* clang-format off */
#define SHARE(name, number, description) \
	METRIC(name, "topdown", "100%", description, \
	       "hip08_" name " if hip08 else " \
	       "ampere_" name " if ampere_one else " \
	       "arm_" name " * arm_vouched if neoverse | has_event(@stall_slot@) else " \
	       "atom_" name " if atom_width > 0 else " \
	       "intel_" name " * intel_vouched if has_event(@topdown-retiring@) else " \
	       "skylake_" name " * skylake_vouched if has_event(@topdown-total-slots@) else " \
	       "zen_" name " if zen_width > 0 else no_topdown", .topdown_share = (number))

#define MIDR(number) "strcmp_cpuid_str(" #number ")"
/* KVM leaves these events out of a guest's sysfs, though they count. */
#define ARM_STALLS(name, code) PART("arm_" name, IF_LISTED("@" name "@", "@" name "@") \
					     "@event=" #code "@ if neoverse else @" name "@")

const struct pms_definition pms_topdown_metrics[] = {
	SHARE("frontend_bound", 1, "Share of pipeline slots that had no operation to issue"),
	SHARE("bad_speculation", 2, "Share of pipeline slots spent on work that was thrown away"),
	SHARE("retiring", 3, "Share of pipeline slots spent on work that was kept"),
	SHARE("backend_bound", 4, "Share of pipeline slots that waited for memory or an execution unit"),
	LACK("no_topdown", "top-down needs Arm's stall_slot events, Intel's topdown events or an AMD "
			   "Zen 4 or later, and this CPU shows none of them"),
	ASSUMED("generic", 1, "the formula is generic, because pmustat does not know this core's "
			      "own; the vendor's tables may have it"),

	/* Microsoft's Cobalt 100 is an N2 under another implementer's number. */
	PART("n2", MIDR(0x410fd490) " | " MIDR(0x6d0fd490)),
	PART("n2_r0p3", MIDR(0x410fd493) " | " MIDR(0x6d0fd493)),
	PART("n3", MIDR(0x410fd8e0)),
	PART("v1", MIDR(0x410fd400)),
	PART("v2", MIDR(0x410fd4f0)),
	PART("v3", MIDR(0x410fd840) " | " MIDR(0x410fd830)),
	PART("neoverse", "n2 | n3 | v1 | v2 | v3"),
	PART("arm_vouched", "1 if neoverse else generic"),
	ARM_STALLS("stall_slot", 0x3f),
	ARM_STALLS("stall_slot_frontend", 0x3e),
	ARM_STALLS("stall_slot_backend", 0x3d),
	PART("arm_width", "#slots if has_literal(slots) | 1 - neoverse else "
			  "10 if v3 else 8 if v1 | v2 else 5"),
	PART("arm_slots", "arm_width * @cpu_cycles@"),
	/* The share of cycles that each end books as stalls, but which a flush caused. */
	PART("arm_frontend_flush", "(@event=0x8162@ if n3 | v3 else 4 * @br_mis_pred@ if v1 else "
				   "@br_mis_pred@) / @cpu_cycles@ if neoverse else 0"),
	PART("arm_backend_flush", "3 * @br_mis_pred@ / @cpu_cycles@ if n2 | v2 else 0"),
	/* Before r0p3, N2 counts one stalled front-end slot too many in every cycle. */
	PART("arm_excess", "@cpu_cycles@ if n2 ^ n2_r0p3 else 0"),
	PART("arm_issued", "1 - (arm_stall_slot - arm_excess) / arm_slots"),
	PART("arm_kept", "@op_retired@ / @op_spec@"),
	PART("arm_frontend_bound", "(arm_stall_slot_frontend - arm_excess) / arm_slots - "
				   "arm_frontend_flush"),
	PART("arm_bad_speculation", "(1 - arm_kept) * arm_issued + arm_frontend_flush + "
				    "arm_backend_flush"),
	PART("arm_retiring", "arm_kept * arm_issued"),
	PART("arm_backend_bound", "arm_stall_slot_backend / arm_slots - arm_backend_flush"),

	PART("ampere_one", MIDR(0xc00fac30) " | " MIDR(0xc00fac40)),
	PART("ampere_frontend_bound", "1 - @op_spec@ / arm_slots - ampere_backend_bound"),
	PART("ampere_bad_speculation", "(@op_spec@ - @op_retired@) / arm_slots"),
	PART("ampere_retiring", "@op_retired@ / arm_slots"),
	PART("ampere_backend_bound", "@stall_slot_backend@ / arm_slots"),

	/* HiSilicon's Kunpeng 920. Event 0x2014 counts the slots that fetch left empty. */
	PART("hip08", MIDR(0x480fd010)),
	PART("hip08_slots", "4 * @cpu_cycles@"),
	PART("hip08_frontend_bound", "@event=0x2014@ / hip08_slots"),
	PART("hip08_bad_speculation", "(@inst_spec@ - @inst_retired@) / hip08_slots"),
	PART("hip08_retiring", "@inst_retired@ / hip08_slots"),
	PART("hip08_backend_bound", "1 - hip08_frontend_bound - @inst_spec@ / hip08_slots"),

	/* Intel's big cores from Ice Lake on. The four can be read only in a group that slots leads. */
	PART("sunny_cove", "has_event(@slots@) & " INTEL("6[AC]|7[DE]|8[CD]|A7")),
	PART("golden_cove", "has_event(@slots@) & " INTEL("8F|9[7A]|A[ACDE]|B[57AF]|CF")),
	PART("intel_vouched", "1 if sunny_cove | golden_cove else generic"),
	PART("intel_leader", IF_LISTED("@slots@", "0 * @slots@") "0"),
	PART("intel_slots", "@topdown-retiring@ + @topdown-bad-spec@ + @topdown-fe-bound@ + "
			    "@topdown-be-bound@"),
	/* INT_MISC.UOP_DROPPING and INT_MISC.CLEARS_COUNT: stalls that a flush caused. */
	PART("intel_dropped", "@event=0xd,umask=0x10@ / @slots@ if sunny_cove else "
			      "@event=0xad,umask=0x10@ / @slots@ if golden_cove else 0"),
	PART("intel_cleared", "5 * @event=0xd,umask=0x1,cmask=1,edge=1@ / @slots@ if sunny_cove else 0"),
	PART("intel_frontend_bound", "intel_leader + @topdown-fe-bound@ / intel_slots - intel_dropped"),
	PART("intel_bad_speculation", "max(intel_leader + @topdown-bad-spec@ / intel_slots + "
				      "intel_dropped - intel_cleared, 0)"),
	PART("intel_retiring", "intel_leader + @topdown-retiring@ / intel_slots"),
	PART("intel_backend_bound", "intel_leader + @topdown-be-bound@ / intel_slots + intel_cleared"),

	/* Intel's small cores: Gracemont has 5 slots, and Crestmont 6. */
	PART("atom_width", "0 if has_event(@slots@) | 1 - has_event(@topdown-retiring@) else "
			   "5 if " INTEL("9[7A]|B[7AEF]") " else 6 if " INTEL("A[ACF]|B[56]") " else 0"),
	PART("atom_slots", "atom_width * @event=0x3c@"),
	PART("atom_frontend_bound", "@event=0x71@ / atom_slots"),
	PART("atom_bad_speculation", "@event=0x73@ / atom_slots if atom_width > 5 else "
				     "1 - atom_frontend_bound - atom_retiring - atom_backend_bound"),
	PART("atom_retiring", "(@event=0x72@ if atom_width > 5 else @event=0xc2@) / atom_slots"),
	PART("atom_backend_bound", "@event=0x74@ / atom_slots"),

	/* Sandy Bridge to Skylake. With SMT, the kernel's two scaled events count for the whole core. */
	PART("skylake", INTEL("2[AD]|3[ACDEF]|4[567EF]|5[56E]|[89]E|A[56]")),
	PART("skylake_vouched", "1 if skylake else generic"),
	/* One thread has half of the slots, and all of them while the other thread is halted. */
	PART("skylake_slots", "2 * @event=0x3c@ * (1 + @event=0x3c,umask=0x2@ / @event=0x3c,umask=0x1@) "
			      "if skylake & #core_wide < 1 else " IN_UNIT("@topdown-total-slots@")),
	/* From Skylake on, Intel's INT_MISC.RECOVERY_CYCLES has no cmask, and the kernel's has. */
	PART("skylake_recovery", "(2 * @event=0xd,umask=0x1,any=1@ if #smt_on else "
				 "4 * @event=0xd,umask=0x1@) if " INTEL("[4589]E|55|A[56]") " else "
				 IF_LISTED("@topdown-recovery-bubbles@",
					   IN_UNIT("@topdown-recovery-bubbles@")) "0"),
	PART("skylake_frontend_bound", IN_UNIT("@topdown-fetch-bubbles@") " / skylake_slots"),
	PART("skylake_bad_speculation", "(@topdown-slots-issued@ - @topdown-slots-retired@ + "
					"skylake_recovery) / skylake_slots"),
	PART("skylake_retiring", "@topdown-slots-retired@ / skylake_slots"),
	PART("skylake_backend_bound", "1 - skylake_frontend_bound - (@topdown-slots-issued@ + "
				      "skylake_recovery) / skylake_slots"),

	/* Zen 4 has 6 slots. Zen 5 and Zen 6, which share a family, have 8. */
	PART("zen_width", "6 if strcmp_cpuid_str(AuthenticAMD-25-[16789A][0-9A-F]) else "
			  "8 if strcmp_cpuid_str(AuthenticAMD-26-[0-9A-F]+) else 0"),
	/* Events 0x76, 0xaa, 0xc1 and 0x1a0: cycles, ops dispatched, ops retired, empty slots. */
	PART("zen_slots", "zen_width * @event=0x76@"),
	PART("zen_frontend_bound", "@event=0x1a0,umask=0x1@ / zen_slots"),
	PART("zen_bad_speculation", "(@event=0xaa,umask=0x7@ - @event=0xc1@) / zen_slots"),
	PART("zen_retiring", "@event=0xc1@ / zen_slots"),
	PART("zen_backend_bound", "@event=0x1a0,umask=0x1e@ / zen_slots"),
	{ .text.name = NULL },
};
/* clang-format on */
