// SPDX-License-Identifier: MIT
/* Starting and ending ncurses, so that the terminal is put back however the program ends. */
#include "top/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/stall.h"

#define ESCAPE_DELAY_MS 25

struct look look;

static SCREEN *screen;

/* What a signal handler needs, for it may not call ncurses. */
static struct {
	struct termios modes;
	char codes[256];
} saved;

static const struct look ascii_look = {
	.branch = "|-",
	.last_branch = "`-",
	.trunk = "| ",
	.gap = "  ",
	.open = "-",
	.closed = "+",
	.leaf = "-",
	.falling = "v ",
	.rising = "^ ",
	.level = { "_", ".", ":", "-", "=", "+", "*", "#" },
	.ellipsis = L'~',
};

static const struct look unicode_look = {
	.unicode = true,
	.branch = "├─",
	.last_branch = "└─",
	.trunk = "│ ",
	.gap = "  ",
	.open = "▾",
	.closed = "▸",
	.leaf = "─",
	.falling = "▼",
	.rising = "▲",
	.level = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	.ellipsis = L'…',
};

static const char *capability(const char *name)
{
	const char *codes = tigetstr(name);

	return codes && codes != (char *)-1 ? codes : "";
}

static void on_fatal_signal(int number)
{
	tcsetattr(STDIN_FILENO, TCSANOW, &saved.modes);
	if (write(STDOUT_FILENO, saved.codes, strlen(saved.codes)) < 0)
		saved.codes[0] = '\0';
	raise(number);
}

/* Padding, as in "$<2>", is an instruction to ncurses and not to the terminal. */
static void remember_codes(void)
{
	char *pad, *end;

	snprintf(saved.codes, sizeof(saved.codes), "%s%s%s%s", capability("sgr0"),
		 capability("cnorm"), capability("rmkx"), capability("rmcup"));
	while ((pad = strstr(saved.codes, "$<")) && (end = strchr(pad, '>')))
		memmove(pad, end + 1, strlen(end + 1) + 1);
}

/* The usual requests to stop are blocked, and reach the main loop instead. */
static void catch_fatal_signals(void)
{
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
					SIGTTOU, SIGURG,  SIGWINCH };
	struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND }, old;

	for (int number = 1; number < NSIG; number++) {
		bool fatal = !sigaction(number, NULL, &old) && old.sa_handler == SIG_DFL;

		for (size_t i = 0; i < sizeof(harmless) / sizeof(*harmless); i++)
			fatal = fatal && number != harmless[i];
		if (fatal)
			sigaction(number, &action, NULL);
	}
}

static attr_t colour(short foreground)
{
	const char *refusal = getenv("NO_COLOR");

	if ((refusal && *refusal) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR || init_pair(foreground, foreground, -1) == ERR)
		return A_NORMAL;
	return COLOR_PAIR(foreground);
}

static void choose_look(bool ascii)
{
	look = ascii || strcmp(nl_langinfo(CODESET), "UTF-8") != 0 ? ascii_look : unicode_look;
	look.title = A_BOLD;
	look.heading = A_BOLD | A_UNDERLINE;
	look.sorted = look.heading | colour(COLOR_CYAN);
	look.selected = A_REVERSE;
	look.faint = A_DIM;
	look.estimate = colour(COLOR_MAGENTA);
	look.warning = A_BOLD | colour(COLOR_RED);
	look.severity[SEVERITY_WARNING] = colour(COLOR_YELLOW);
	look.severity[SEVERITY_CRITICAL] = look.warning;
	look.spark = colour(COLOR_GREEN);
	look.key = A_BOLD | colour(COLOR_CYAN);
}

int terminal_check(void)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return 0;
	return fail(
		"top needs a terminal; for a pipe or a file, use `pmustat top -b` or `pmustat stat -G / -I 1000`");
}

int terminal_open(bool ascii)
{
	/* Characters only: numbers are the same in every locale. */
	setlocale(LC_CTYPE, "");
	tcgetattr(STDIN_FILENO, &saved.modes);
	screen = newterm(NULL, stdout, stdin);
	if (!screen || !*capability("cup")) {
		terminal_close();
		return fail(
			"top cannot draw on a terminal of type '%s'; set TERM, to xterm for example",
			getenv("TERM") ?: "");
	}
	remember_codes();
	catch_fatal_signals();
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	choose_look(ascii);
	return 0;
}

void terminal_close(void)
{
	if (!screen)
		return;
	stall_guard_begin(STDOUT_FILENO);
	endwin();
	stall_guard_end();
	/* ncurses restores the modes through its output, which may have been given up. */
	tcsetattr(STDIN_FILENO, TCSANOW, &saved.modes);
	saved.codes[0] = '\0';
	delscreen(screen);
	screen = NULL;
}
