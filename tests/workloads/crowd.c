// SPDX-License-Identifier: MIT
/*
 * crowd THREADS [churn]: a process with that many idle threads, which prints its id once it has
 * them. SIGUSR1 ends one thread and SIGUSR2 adds one. With "churn", others come and go all the
 * time.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t leave;

static void start(void *(*run)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attributes, run, NULL))
		exit(1);
	pthread_attr_destroy(&attributes);
}

static void *idle(void *unused)
{
	while (sem_wait(&leave))
		;
	return unused;
}

static void *visit(void *unused)
{
	usleep(50000);
	return unused;
}

static void *churn(void *unused)
{
	for (;; usleep(20000))
		start(visit);
	return unused;
}

int main(int argc, char **argv)
{
	sigset_t signals;
	int signal;

	if (argc < 2)
		return 2;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sem_init(&leave, 0, 0);
	for (long count = strtol(argv[1], NULL, 10); count > 1; count--)
		start(idle);
	if (argc > 2)
		start(churn);
	printf("%d\n", getpid());
	fflush(stdout);
	while (!sigwait(&signals, &signal)) {
		if (signal == SIGUSR1)
			sem_post(&leave);
		else
			start(idle);
	}
	return 1;
}
