// SPDX-License-Identifier: MIT
/* A balanced order: randomised Latin squares. */
#include "compare/order.h"

#include <stdlib.h>

void order_next_round(struct order *order)
{
	if (order->rounds++ % order->count)
		return;
	for (size_t i = 0; i < order->count; i++) {
		size_t other = (size_t)(erand48(order->seed) * (double)(i + 1));

		order->cast[i] = order->cast[other];
		order->cast[other] = i;
	}
}

size_t order_command(const struct order *order, size_t place)
{
	return order->cast[(order->rounds + place) % order->count];
}
