// SPDX-License-Identifier: GPL-2.0-or-later
/* Adding the counting to a block of the program: one addition for each counter, before each exit.
 */
#include "simulator.h"

#define STATIC_COUNTERS (SIM_STORES + 1)

struct builder {
	IRSB *block;
	struct sim_counts *counts;     /* of the function that the code is in */
	UInt pending[STATIC_COUNTERS]; /* since the last addition */
	UWord fetched_line;	       /* where the last instruction ended, or 0 */
	Bool loaded;		       /* by the current instruction */
	Bool only_stores;	       /* whatever valgrind loads for it */
};

static IRExpr *word(HWord value)
{
	return mkIRExpr_HWord(value);
}

static IRExpr *temporary(struct builder *builder, IRExpr *value)
{
	IRTemp name = newIRTemp(builder->block->tyenv, Ity_I64);

	addStmtToIRSB(builder->block, IRStmt_WrTmp(name, value));
	return IRExpr_RdTmp(name);
}

static void add(struct builder *builder, enum sim_counter counter, IRExpr *amount)
{
	HWord address = (HWord)&builder->counts->count[counter];
	IRExpr *old = temporary(builder, IRExpr_Load(Iend_LE, Ity_I64, word(address)));
	IRExpr *sum = temporary(builder, IRExpr_Binop(Iop_Add64, old, amount));

	addStmtToIRSB(builder->block, IRStmt_Store(Iend_LE, word(address), sum));
}

static Bool is_wanted(enum sim_counter counter)
{
	return sim_options.counters >> counter & 1;
}

static void add_pending(struct builder *builder)
{
	for (enum sim_counter counter = 0; counter < STATIC_COUNTERS; counter++) {
		if (builder->pending[counter] && is_wanted(counter))
			add(builder, counter, word(builder->pending[counter]));
		builder->pending[counter] = 0;
	}
}

/* @guard is NULL if the call is always made. */
static void call(struct builder *builder, void *function, IRExpr **arguments, IRExpr *guard)
{
	IRDirty *dirty =
		unsafeIRDirty_0_N(0, "simulator", VG_(fnptr_to_fnentry)(function), arguments);

	if (guard)
		dirty->guard = guard;
	addStmtToIRSB(builder->block, IRStmt_Dirty(dirty));
}

static void call_cache(struct builder *builder, void *function, IRExpr *address, UInt size,
		       IRExpr *guard)
{
	if (sim_options.counters & SIM_CACHE_COUNTERS)
		call(builder, function,
		     mkIRExprVec_3(word((HWord)builder->counts), address, word(size)), guard);
}

/* valgrind is told to run Arm's exclusive stores as a load and a swap. CASP has a like encoding. */
static Bool is_exclusive_store(Addr address)
{
#if defined(VGA_arm64)
	UInt code = *(const UInt *)address;

	return (code & 0x3fc00000) == 0x08000000 && (code & 0x80200000) != 0x00200000;
#else
	(void)address;
	return False;
#endif
}

static void note_instruction(struct builder *builder, Addr address, UInt length)
{
	struct sim_counts *counts = sim_counts_at(address);

	if (counts != builder->counts)
		add_pending(builder);
	builder->counts = counts;
	sim_process_translates(address);
	/* One that valgrind cannot decode has no length, and does not run. */
	if (!length)
		return;
	builder->pending[SIM_INSTRUCTIONS]++;
	builder->only_stores = is_exclusive_store(address);
	if (is_wanted(SIM_BRANCHES))
		builder->pending[SIM_BRANCHES] += sim_is_branch((const UChar *)address, length);
	/* A fetch from the line of the one before is a hit that changes nothing. */
	if (address >> SIM_LINE_BITS != builder->fetched_line ||
	    (address + length - 1) >> SIM_LINE_BITS != builder->fetched_line)
		call_cache(builder, sim_cache_fetch, word(address), length, NULL);
	builder->fetched_line = (address + length - 1) >> SIM_LINE_BITS;
}

static void note_data(struct builder *builder, enum sim_counter counter, IRExpr *address, UInt size,
		      IRExpr *guard)
{
	if (counter == SIM_LOADS && builder->only_stores)
		return;
	if (!guard)
		builder->pending[counter]++;
	else if (is_wanted(counter))
		add(builder, counter, temporary(builder, IRExpr_Unop(Iop_1Uto64, guard)));
	call_cache(builder, counter == SIM_LOADS ? sim_cache_load : sim_cache_store, address, size,
		   guard);
}

static UInt size_of(const struct builder *builder, const IRExpr *data)
{
	return sizeofIRType(typeOfIRExpr(builder->block->tyenv, data));
}

static void note_guarded_load(struct builder *builder, const IRLoadG *load)
{
	IRType widened, loaded;

	typeOfIRLoadGOp(load->cvt, &widened, &loaded);
	note_data(builder, SIM_LOADS, load->addr, sizeofIRType(loaded), load->guard);
}

/* An instruction that valgrind runs in a helper, such as XSAVE. */
static void note_helper(struct builder *builder, const IRDirty *helper)
{
	if (helper->mFx == Ifx_Read || helper->mFx == Ifx_Modify)
		note_data(builder, SIM_LOADS, helper->mAddr, helper->mSize, helper->guard);
	if (helper->mFx == Ifx_Write || helper->mFx == Ifx_Modify)
		note_data(builder, SIM_STORES, helper->mAddr, helper->mSize, helper->guard);
}

/* An atomic addition is a load and then a swap, in one instruction that loads once. */
static void note_swap(struct builder *builder, const IRCAS *swap)
{
	UInt size = size_of(builder, swap->dataLo) * (swap->dataHi ? 2 : 1);

	if (!builder->loaded)
		note_data(builder, SIM_LOADS, swap->addr, size, NULL);
	note_data(builder, SIM_STORES, swap->addr, size, NULL);
}

static void note_statement(struct builder *builder, const IRStmt *statement)
{
	const IRExpr *value;

	switch (statement->tag) {
	case Ist_IMark:
		builder->loaded = False;
		note_instruction(builder, statement->Ist.IMark.addr, statement->Ist.IMark.len);
		break;
	case Ist_WrTmp:
		value = statement->Ist.WrTmp.data;
		if (value->tag != Iex_Load)
			break;
		builder->loaded = True;
		note_data(builder, SIM_LOADS, value->Iex.Load.addr, size_of(builder, value), NULL);
		break;
	case Ist_Store:
		note_data(builder, SIM_STORES, statement->Ist.Store.addr,
			  size_of(builder, statement->Ist.Store.data), NULL);
		break;
	case Ist_LoadG:
		note_guarded_load(builder, statement->Ist.LoadG.details);
		break;
	case Ist_StoreG:
		note_data(builder, SIM_STORES, statement->Ist.StoreG.details->addr,
			  size_of(builder, statement->Ist.StoreG.details->data),
			  statement->Ist.StoreG.details->guard);
		break;
	case Ist_Dirty:
		note_helper(builder, statement->Ist.Dirty.details);
		break;
	case Ist_CAS:
		note_swap(builder, statement->Ist.CAS.details);
		break;
	case Ist_Exit:
		/* Every aligned vector access has an exit for the fault, which is not taken. */
		if (statement->Ist.Exit.jk != Ijk_SigSEGV)
			add_pending(builder);
		break;
	default:
		break;
	}
}

IRSB *sim_instrument(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
		     const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
		     IRType host_word)
{
	struct builder builder = { .block = deepCopyIRSBExceptStmts(block) };

	(void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
	for (Int i = 0; i < block->stmts_used; i++) {
		/* What comes before the first instruction is valgrind's own. */
		if (builder.counts || block->stmts[i]->tag == Ist_IMark)
			note_statement(&builder, block->stmts[i]);
		addStmtToIRSB(builder.block, block->stmts[i]);
	}
	add_pending(&builder);
	if (block->jumpkind == Ijk_NoDecode)
		call(&builder, sim_process_meets_unknown_instruction, mkIRExprVec_1(block->next),
		     NULL);
	return builder.block;
}
