// SPDX-License-Identifier: MIT
/* The labels that paths get, in the layouts that runtimes use. */
#include "../core/check.h"

#include "common/identity.h"

#define ID "3f9a6c1e8b7d4052a1c3e5f708192a3b4c5d6e7f8091a2b3c4d5e6f708192a3b"
#define INNER "0000000000000000000000000000000000000000000000000000000000000001"
#define UID "0f3c8a52-7d1e-4b69-a2c4-5e6f708192a3"
#define HASH "8d1f0c7b6a5948372615049382716a5b"
#define POD_SLICE "kubepods-burstable-pod0f3c8a52_7d1e_4b69_a2c4_5e6f708192a3.slice"
#define POD "/kubepods.slice/kubepods-burstable.slice/" POD_SLICE

static const struct {
	const char *path, *kind, *unit, *pod, *container;
} cases[] = {
	{ "/", "", "", "", "" },
	{ "/system.slice", "", "system.slice", "", "" },
	{ "/system.slice/ssh.service", "unit", "ssh.service", "", "" },
	{ "/system.slice/_cpu.service", "unit", "cpu.service", "", "" },
	{ "/system.slice/systemd-udevd.service/udev", "", "systemd-udevd.service", "", "" },
	{ "/user.slice/user@1000.service/app.slice/a.scope", "", "a.scope", "", "" },
	/* Docker. */
	{ "/docker/" ID, "container", "", "", ID },
	{ "/system.slice/docker-" ID ".scope", "container", "docker-" ID ".scope", "", ID },
	{ "/docker/" ID "/docker/" INNER, "", "", "", INNER },
	/* The kubelet with containerd. */
	{ POD, "pod", POD_SLICE, UID, "" },
	{ POD "/cri-containerd-" ID ".scope", "container", "cri-containerd-" ID ".scope", UID, ID },
	{ "/kubepods/besteffort/pod" UID "/" ID, "container", "", UID, ID },
	{ "/kubepods/pod" HASH, "pod", "", HASH, "" },
	{ "/kubepods.slice/kubepods-pod" HASH ".slice", "pod", "kubepods-pod" HASH ".slice", HASH,
	  "" },
	{ "/system.slice/containerd.service/" POD_SLICE ":cri-containerd:" ID, "container",
	  "containerd.service", UID, ID },
	/* CRI-O. */
	{ POD "/crio-" ID ".scope/container", "", "crio-" ID ".scope", UID, ID },
	{ POD "/crio-conmon-" ID ".scope", "unit", "crio-conmon-" ID ".scope", UID, "" },
	{ "/kubepods/pod" UID "/crio-" ID, "container", "", UID, ID },
	/* Podman. */
	{ "/machine.slice/libpod-" ID ".scope", "container", "libpod-" ID ".scope", "", ID },
	{ "/libpod_parent/libpod-" ID, "container", "", "", ID },
	{ "/system.slice/web.service/libpod-payload-" ID, "container", "web.service", "", ID },
	{ "/machine-libpod_pod_" ID ".slice", "", "machine-libpod_pod_" ID ".slice", "", "" },
	/* Near misses. */
	{ "/docker/0" ID, "", "", "", "" },
	{ "/tripod" UID, "", "", "", "" },
	{ "/pod0f3c8a52x7d1e-4b69-a2c4-5e6f708192a3/.service/_", "", "", "", "" },
};

static void paths_give_their_labels(UNUSED_STATE)
{
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct identity identity;

		identify(cases[i].path, &identity);
		assert_string_equal(identity.unit, cases[i].unit);
		assert_string_equal(identity.pod_uid, cases[i].pod);
		assert_string_equal(identity.container_id, cases[i].container);
		assert_string_equal(identity.kind ?: "", cases[i].kind);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(paths_give_their_labels) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
