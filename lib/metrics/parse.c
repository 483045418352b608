// SPDX-License-Identifier: MIT
/* The grammar of perf's metric formulas. Calls return the index of a node, or -errno. */
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/types.h>

#include "base/text.h"
#include "metrics/expr.h"

#define NAME_SIZE 512
#define HYPHEN_LIMIT 6
#define SPACES " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define NAME_CHARACTERS LETTERS DIGITS "_.:?"

struct parser {
	struct pms_expr *expr;
	const struct pms_resolver *resolver;
	const char *text;
	const char *at; /* never at white space; after a failure, at the fault */
	pmustat_error *error;
};

/* Longer spellings come before their prefixes. Intel writes >= with a space in it. */
static const struct infix {
	char text[4];
	int precedence;
	enum pms_op op;
} infixes[] = {
	{ "+", 5, PMS_OP_ADD },	      { "-", 5, PMS_OP_SUBTRACT },  { "*", 6, PMS_OP_MULTIPLY },
	{ "/", 6, PMS_OP_DIVIDE },    { "%", 6, PMS_OP_REMAINDER }, { "<=", 4, PMS_OP_AT_MOST },
	{ "< =", 4, PMS_OP_AT_MOST }, { "<", 4, PMS_OP_LESS },	    { "> =", 4, PMS_OP_AT_LEAST },
	{ ">=", 4, PMS_OP_AT_LEAST }, { ">", 4, PMS_OP_GREATER },   { "&&", 3, PMS_OP_AND },
	{ "&", 3, PMS_OP_AND },	      { "^", 2, PMS_OP_XOR },	    { "||", 1, PMS_OP_OR },
	{ "|", 1, PMS_OP_OR },
};

/* A function takes two formulas if it has an op, and otherwise one name. */
static const struct function {
	char name[17];
	enum pms_op op;
	enum pms_mention mention;
} functions[] = {
	{ "min", .op = PMS_OP_MIN },
	{ "max", .op = PMS_OP_MAX },
	{ "d_ratio", .op = PMS_OP_RATIO },
	{ "has_event", .mention = PMS_MENTION_HAS_EVENT },
	{ "has_literal", .mention = PMS_MENTION_HAS_LITERAL },
	{ "aggr_nr", .mention = PMS_MENTION_AGGR_NR },
	{ "core_count", .mention = PMS_MENTION_CORE_COUNT },
	{ "source_count", .mention = PMS_MENTION_SOURCE_COUNT },
	{ "event_scale", .mention = PMS_MENTION_EVENT_SCALE },
	{ "event_rate", .mention = PMS_MENTION_EVENT_RATE },
	{ "strcmp_cpuid_str", .mention = PMS_MENTION_CPUID },
};

static int parse_formula(struct parser *parser);

static void advance(struct parser *parser, size_t length)
{
	parser->at += length;
	parser->at += strspn(parser->at, SPACES);
}

static int expected(struct parser *parser, const char *what)
{
	size_t length = strcspn(parser->at, SPACES);

	if (!*parser->at)
		return pms_fail(parser->error, -EINVAL, "the formula ends where %s should be",
				what);
	pms_error_set(parser->error, -EINVAL, false, "expected %s, not '%.*s'", what,
		      (int)(length < 24 ? length : 24), parser->at);
	if (*parser->at == '=')
		pms_remedy(parser->error, "in a formula, write pmu/term=1/ as pmu@term=1@");
	return -EINVAL;
}

static int take(struct parser *parser, const char *quoted)
{
	if (*parser->at != quoted[1])
		return expected(parser, quoted);
	advance(parser, 1);
	return 0;
}

/* Between a pair of @, the characters - , and = need no backslash. */
static size_t name_length(const char *text)
{
	const char *end = text;

	for (;;) {
		end += strspn(end, NAME_CHARACTERS);
		if (end[0] == '\\' && end[1] && strchr("-,=*", end[1])) {
			end += 2;
		} else if (end[0] == '@') {
			size_t inside = strspn(end + 1, NAME_CHARACTERS "\\-,=");

			end += end[inside + 1] == '@' ? inside + 2 : 1;
		} else {
			return end - text;
		}
	}
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return !strncasecmp(text, word, length) && !word[length];
}

static bool take_word(struct parser *parser, const char *word)
{
	size_t length = name_length(parser->at);

	if (!is_word(parser->at, length, word))
		return false;
	advance(parser, length);
	return true;
}

static bool copy_name(char *name, const char *text, size_t length)
{
	if (length >= NAME_SIZE)
		return false;
	for (size_t i = 0; i < length; i++)
		if (text[i] != '\\')
			*name++ = (char)(text[i] == '@' ? '/' : text[i]);
	*name = '\0';
	return true;
}

/* People write page-faults, where perf wants page\-faults: take the longest name that exists. */
static ssize_t hyphenated_length(struct parser *parser, size_t length)
{
	size_t ends[HYPHEN_LIMIT], count = 0;
	char name[NAME_SIZE];

	for (size_t end = length; count < HYPHEN_LIMIT && parser->at[end] == '-';) {
		size_t more = name_length(parser->at + end + 1);

		if (!more)
			break;
		end += 1 + more;
		ends[count++] = end;
	}
	while (count--) {
		int ret = copy_name(name, parser->at, ends[count])
				  ? parser->resolver->exists(parser->resolver->context, name)
				  : 0;

		if (ret < 0)
			return pms_fail_system(parser->error, ret, "cannot look up %s", name);
		if (ret)
			return (ssize_t)ends[count];
	}
	return (ssize_t)length;
}

static int mention(struct parser *parser, enum pms_mention kind, size_t length)
{
	char name[NAME_SIZE];
	int node;

	if (!length)
		return expected(parser, "a name");
	if (!copy_name(name, parser->at, length))
		return pms_fail(parser->error, -E2BIG, "a name has more than %d characters",
				NAME_SIZE - 1);
	node = parser->resolver->resolve(parser->resolver->context, kind, name, parser->error);
	if (node < 0)
		return node;
	if (!parser->expr->node[node].formula) {
		parser->expr->node[node].formula = parser->text;
		parser->expr->node[node].offset = parser->at - parser->text;
	}
	advance(parser, length);
	return node;
}

static int combine(struct parser *parser, enum pms_op op, int a, int b, int c)
{
	return pms_expr_add(parser->expr, (struct pms_node){ .op = op, .operand = { a, b, c } },
			    parser->error);
}

static int number(struct parser *parser, double value, size_t length)
{
	advance(parser, length);
	return pms_expr_add(parser->expr, (struct pms_node){ .op = PMS_OP_NUMBER, .number = value },
			    parser->error);
}

/* A formula, and the character that must follow it. */
static int parse_until(struct parser *parser, const char *quoted)
{
	int node = parse_formula(parser);

	return node < 0 || !take(parser, quoted) ? node : -EINVAL;
}

/* Only a name can be meant, so it may hold anything: a CPU's id is a regular expression. */
static size_t argument_length(const char *text)
{
	size_t length = 0;

	for (long depth = 0; text[length] && !strchr(SPACES, text[length]); length++) {
		depth += (text[length] == '(') - (text[length] == ')');
		if (depth < 0)
			break;
	}
	return length;
}

static int parse_call(struct parser *parser, size_t length)
{
	const struct function *function = functions;
	int first, second;

	while (!is_word(parser->at, length, function->name))
		if (++function == functions + PMS_COUNT(functions))
			return pms_fail(parser->error, -EINVAL, "there is no function '%.*s'",
					(int)(length < 64 ? length : 64), parser->at);
	advance(parser, length);
	advance(parser, 1);
	if (!function->op) {
		first = mention(parser, function->mention, argument_length(parser->at));
		return first < 0 || !take(parser, "')'") ? first : -EINVAL;
	}
	first = parse_until(parser, "','");
	if (first < 0)
		return first;
	second = parse_until(parser, "')'");
	return second < 0 ? second : combine(parser, function->op, first, second, 0);
}

static int parse_word(struct parser *parser)
{
	const char *at = parser->at, *end;
	size_t length = name_length(at);
	double value;
	ssize_t whole;

	if (!length || is_word(at, length, "if") || is_word(at, length, "else"))
		return expected(parser, "a number, a name or '('");
	if (strchr(DIGITS ".", *at)) {
		int result = pms_parse_double(at, &end, &value);

		/* A name can start with a digit too; the longer reading wins. */
		if (!result && end >= at + length)
			return number(parser, value, end - at);
		if (result == -ERANGE)
			return pms_fail(parser->error, -EINVAL, "the number is too large");
	}
	if (is_word(at, length, "NaN"))
		return number(parser, NAN, length);
	if (at[length + strspn(at + length, SPACES)] == '(')
		return parse_call(parser, length);
	whole = hyphenated_length(parser, length);
	return whole < 0 ? (int)whole : mention(parser, PMS_MENTION_NAME, whole);
}

static int parse_operand(struct parser *parser)
{
	bool negate = false;
	int node;

	for (; *parser->at == '-'; advance(parser, 1))
		negate = !negate;
	if (*parser->at == '(') {
		advance(parser, 1);
		node = parse_until(parser, "')'");
	} else if (*parser->at == '#') {
		parser->at++;
		node = mention(parser, PMS_MENTION_LITERAL, strspn(parser->at, NAME_CHARACTERS));
	} else {
		node = parse_word(parser);
	}
	return node >= 0 && negate ? combine(parser, PMS_OP_NEGATE, node, 0, 0) : node;
}

static const struct infix *find_infix(const char *at)
{
	for (const struct infix *infix = infixes; infix < infixes + PMS_COUNT(infixes); infix++)
		if (at[0] == infix->text[0] && pms_starts_with(at, infix->text))
			return infix;
	return NULL;
}

/* Operands joined by operators that bind more tightly than @precedence. */
static int parse_infixes(struct parser *parser, int precedence)
{
	int left = parse_operand(parser);

	while (left >= 0) {
		const struct infix *infix = find_infix(parser->at);
		int right;

		if (!infix || infix->precedence <= precedence)
			break;
		advance(parser, strlen(infix->text));
		right = parse_infixes(parser, infix->precedence);
		left = right < 0 ? right : combine(parser, infix->op, left, right, 0);
	}
	return left;
}

static int parse_choice(struct parser *parser)
{
	int then = parse_infixes(parser, 0), condition, otherwise;

	if (then < 0 || !take_word(parser, "if"))
		return then;
	condition = parse_infixes(parser, 0);
	if (condition < 0)
		return condition;
	if (!take_word(parser, "else"))
		return expected(parser, "'else'");
	otherwise = parse_formula(parser);
	return otherwise < 0 ? otherwise : combine(parser, PMS_OP_IF, condition, then, otherwise);
}

/* Every unbounded recursion passes through here. */
static int parse_formula(struct parser *parser)
{
	int node;

	/* The formula as a whole is not a level of brackets. */
	if (parser->expr->depth > PMS_EXPR_DEPTH_LIMIT)
		return pms_fail(parser->error, -E2BIG, "the formula is nested more than %d deep",
				PMS_EXPR_DEPTH_LIMIT);
	parser->expr->depth++;
	node = parse_choice(parser);
	parser->expr->depth--;
	return node;
}

int pms_expr_parse(struct pms_expr *expr, const char *text, const struct pms_resolver *resolver,
		   size_t *offset, pmustat_error *error)
{
	struct parser parser = {
		.expr = expr, .resolver = resolver, .text = text, .at = text, .error = error
	};
	int node;

	advance(&parser, 0);
	node = parse_formula(&parser);
	if (node >= 0 && *parser.at)
		node = expected(&parser, "an operator");
	*offset = parser.at - text;
	return node;
}
