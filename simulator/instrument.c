// SPDX-License-Identifier: GPL-2.0-or-later
/* Adding the counting to a block of the program: one addition for each counter, before each exit.
 */
#include "simulator.h"

#define STATIC_COUNTERS (SIM_STORES + 1)

/* Memory that an instruction loads or stores. valgrind may take it in pieces, as lane by lane. */
struct operand {
	enum sim_counter counter;
	IRExpr *address, *guard;
	IRTemp base; /* of the address, or IRTemp_INVALID if that is a constant */
	ULong offset;
	UInt size; /* 0 if there is no operand */
};

struct builder {
	IRSB *block;
	struct sim_counts *counts;     /* of the function that the code is in */
	UInt pending[STATIC_COUNTERS]; /* since the last addition */
	UWord fetched_line;	       /* where the last instruction ended, or 0 */
	Bool loaded;		       /* by the current instruction */
	UInt false_accesses;	       /* of that instruction */
	struct operand operand;	       /* its latest, not yet counted */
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
	builder->false_accesses = sim_false_accesses((const UChar *)address, length);
	if (is_wanted(SIM_BRANCHES))
		builder->pending[SIM_BRANCHES] += sim_is_branch((const UChar *)address, length);
	/* A fetch from the line of the one before is a hit that changes nothing. */
	if (address >> SIM_LINE_BITS != builder->fetched_line ||
	    (address + length - 1) >> SIM_LINE_BITS != builder->fetched_line)
		call_cache(builder, sim_cache_fetch, word(address), length, NULL);
	builder->fetched_line = (address + length - 1) >> SIM_LINE_BITS;
}

/* What the current instruction assigns to @name, or NULL. */
static const IRExpr *value_of(const struct builder *builder, IRTemp name)
{
	for (Int i = builder->block->stmts_used - 1; builder->block->stmts[i]->tag != Ist_IMark;
	     i--) {
		const IRStmt *statement = builder->block->stmts[i];

		if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.tmp == name)
			return statement->Ist.WrTmp.data;
	}
	return NULL;
}

/* Set the operand's base and offset. */
static void locate(const struct builder *builder, struct operand *operand)
{
	const IRExpr *address = operand->address;

	while (address->tag == Iex_RdTmp) {
		const IRExpr *sum = value_of(builder, address->Iex.RdTmp.tmp);

		if (!sum || sum->tag != Iex_Binop || sum->Iex.Binop.op != Iop_Add64 ||
		    sum->Iex.Binop.arg2->tag != Iex_Const) {
			operand->base = address->Iex.RdTmp.tmp;
			return;
		}
		operand->offset += sum->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
		address = sum->Iex.Binop.arg1;
	}
	operand->base = IRTemp_INVALID;
	operand->offset += address->Iex.Const.con->Ico.U64;
}

/* Returns whether @piece adjoins @operand, and so has become part of it. */
static Bool extend(struct operand *operand, const struct operand *piece)
{
	if (!operand->size || operand->guard || piece->guard ||
	    piece->counter != operand->counter || piece->base != operand->base)
		return False;
	if (piece->offset + piece->size == operand->offset) {
		operand->address = piece->address;
		operand->offset = piece->offset;
	} else if (piece->offset != operand->offset + operand->size) {
		return False;
	}
	operand->size += piece->size;
	return True;
}

static void count_operand(struct builder *builder)
{
	struct operand *operand = &builder->operand;

	if (!operand->size)
		return;
	if (!operand->guard)
		builder->pending[operand->counter]++;
	else if (is_wanted(operand->counter))
		add(builder, operand->counter,
		    temporary(builder, IRExpr_Unop(Iop_1Uto64, operand->guard)));
	call_cache(builder, operand->counter == SIM_LOADS ? sim_cache_load : sim_cache_store,
		   operand->address, operand->size, operand->guard);
	operand->size = 0;
}

static void note_data(struct builder *builder, enum sim_counter counter, IRExpr *address, UInt size,
		      IRExpr *guard)
{
	struct operand piece = {
		.counter = counter, .address = address, .guard = guard, .size = size
	};

	if (builder->false_accesses >> counter & 1)
		return;
	locate(builder, &piece);
	if (extend(&builder->operand, &piece))
		return;
	count_operand(builder);
	builder->operand = piece;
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
		count_operand(builder);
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
		if (statement->Ist.Exit.jk != Ijk_SigSEGV) {
			count_operand(builder);
			add_pending(builder);
		}
		break;
	default:
		break;
	}
}

static IRSB *instrument(IRSB *block)
{
	struct builder builder = { .block = deepCopyIRSBExceptStmts(block) };

	for (Int i = 0; i < block->stmts_used; i++) {
		/* What comes before the first instruction is valgrind's own. */
		if (builder.counts || block->stmts[i]->tag == Ist_IMark)
			note_statement(&builder, block->stmts[i]);
		addStmtToIRSB(builder.block, block->stmts[i]);
	}
	count_operand(&builder);
	add_pending(&builder);
	if (block->jumpkind == Ijk_NoDecode)
		call(&builder, sim_process_meets_unknown_instruction, mkIRExprVec_1(block->next),
		     NULL);
	return builder.block;
}

/*
 * The optimiser drops a load whose result is unused, so accesses are counted before it runs.
 * Instructions and branches are the same after it, where their counting gives it no work.
 */
static Bool counts_accesses(void)
{
	return (sim_options.counters & ~(1U << SIM_INSTRUCTIONS | 1U << SIM_BRANCHES)) != 0;
}

IRSB *sim_before_optimiser(IRSB *block)
{
	return counts_accesses() ? instrument(block) : block;
}

IRSB *sim_after_optimiser(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
			  const VexGuestExtents *extents, const VexArchInfo *host,
			  IRType guest_word, IRType host_word)
{
	(void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
	return counts_accesses() ? block : instrument(block);
}
