package simulate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func succeeded(v value.Value, outputter string) *wire.Result {
	return wire.NewResult(job.Outcome{State: job.Succeeded}, v, outputter)
}

func (m *minion) answer(spec *wire.Job) *wire.Result {
	if len(spec.GetCalls()) != 1 || spec.GetCompound() {
		return wire.Ended(job.Failed, "A simulated minion runs one function at a time.")
	}
	call := spec.GetCalls()[0]
	if call.GetFunction() == "test.ping" {
		return succeeded(value.Bool(true), "")
	}
	args, err := call.Args()
	if err != nil || args.Named.Len() > 0 {
		return wire.Ended(job.Failed, "A simulated minion takes only positional arguments.")
	}
	grains := grainsOf(m.id, m.number)
	grain := func(name, otherwise value.Value) value.Value {
		if found, ok := value.Traverse(grains, value.Str(name), ":"); ok {
			return found
		}
		return otherwise
	}
	switch call.GetFunction() {
	case "grains.items":
		return succeeded(grains, "")
	case "grains.ls":
		return succeeded(value.ListOf(grains.Keys()...), "")
	case "grains.item":
		picked := value.NewMap()
		for _, name := range args.Positional {
			picked.Set(value.Str(name), grain(name, value.String("")))
		}
		return succeeded(picked, "")
	case "grains.get":
		if len(args.Positional) == 0 || len(args.Positional) > 2 {
			return wire.Ended(job.Failed, "A simulated minion's grains.get takes a key and a default.")
		}
		given := append(args.Positional, value.String(""))
		return succeeded(grain(given[0], given[1]), "")
	}
	return wire.Ended(job.Failed, "'%s' is not available on a simulated minion.", call.GetFunction())
}

func isStateRun(spec *wire.Job) bool {
	return len(spec.GetCalls()) == 1 && !spec.GetCompound() &&
		slices.Contains([]string{"state.apply", "state.highstate", "state.sls"}, spec.GetCalls()[0].GetFunction())
}

// runStates asks the master for what a real run does first, and applies nothing.
func (m *minion) runStates(ctx context.Context, spec *wire.Job) *wire.Result {
	for {
		_, err := m.fleet.GetPillar(ctx, &wire.PillarRequest{Grains: m.grains})
		if err == nil {
			_, err = m.fleet.GetManifest(ctx, &wire.ManifestRequest{View: spec.GetView()})
		}
		if err == nil {
			return m.swarm.stateRun
		}
		if status.Code(err) != codes.Unavailable || ctx.Err() != nil {
			return wire.Ended(job.Failed, "The master refused the run: %s", status.Convert(err).Message())
		}
		m.awaitMaster(ctx)
	}
}

// stateRun is a run without changes whose result has about the given size. Its
// names hold digests, so that it does not compress far better than a real one.
func stateRun(size int) *wire.Result {
	states := value.NewMap()
	for number, total := 0, 0; number == 0 || total < size; number++ {
		digest := sha256.Sum256(fmt.Append(nil, number))
		name := fmt.Sprintf("/srv/simulated/%x.conf", digest[:12])
		key, state := "file_|-"+name+"_|-"+name+"_|-managed", value.MapOf(
			"name", name, "changes", value.NewMap(), "result", true, "comment", "File "+name+" is in the correct state",
			"__sls__", "simulated", "__run_num__", number, "start_time", fmt.Sprintf("12:00:00.%06d", number%1e6),
			"duration", float64(digest[12])/100, "__id__", name)
		encoded, _ := value.Encode(state) // it holds only plain values
		states.Set(key, state)
		total += len(key) + len(encoded)
	}
	return succeeded(states, "highstate")
}

const cpuFlags = `fpu vme de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush mmx fxsr sse sse2 ht syscall nx
mmxext fxsr_opt pdpe1gb rdtscp lm constant_tsc rep_good nopl nonstop_tsc cpuid extd_apicid tsc_known_freq pni pclmulqdq ssse3 fma
cx16 pcid sse4_1 sse4_2 x2apic movbe popcnt aes xsave avx f16c rdrand hypervisor lahf_lm cmp_legacy cr8_legacy abm sse4a
misalignsse 3dnowprefetch topoext ssbd ibrs ibpb stibp vmmcall fsgsbase bmi1 avx2 smep bmi2 erms invpcid rdseed adx smap clflushopt
clwb sha_ni xsaveopt xsavec xgetbv1 clzero xsaveerptr wbnoinvd arat npt nrip_save vaes vpclmulqdq rdpid`

// grainsOf gives a Debian server's grains. The role and the data centre differ between minions, to target by.
func grainsOf(id string, number int) *value.Map {
	digest := sha256.Sum256([]byte(id))
	address, fqdn := fmt.Sprintf("10.1.%d.%d", number>>8, number&255), id+".example.com"
	local := fmt.Sprintf("fe80::%x:%x", digest[:2], digest[2:4])
	return value.MapOf(
		"id", id, "simulated", true, "role", []string{"web", "app", "db", "cache"}[number%4], "datacenter", fmt.Sprintf("dc%d", number%3+1),
		"host", id, "nodename", id, "localhost", id, "fqdn", fqdn, "fqdns", []string{fqdn}, "domain", "example.com",
		"machine_id", fmt.Sprintf("%x", digest[:16]), "uuid", fmt.Sprintf("%x", digest[16:]), "serialnumber", fmt.Sprintf("%X", digest[8:14]),
		"os", "Debian", "os_family", "Debian", "osfullname", "Debian", "oscodename", "bookworm", "osfinger", "Debian-12",
		"osrelease", "12", "osmajorrelease", 12, "osrelease_info", value.ListOf(value.Int(12)), "osarch", "amd64",
		"lsb_distrib_id", "Debian GNU/Linux", "lsb_distrib_release", "12", "lsb_distrib_codename", "bookworm",
		"kernel", "Linux", "kernelrelease", "6.1.0-28-amd64", "kernelversion", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.119-1 (2024-11-22)",
		"cpuarch", "x86_64", "cpu_model", "AMD EPYC Processor", "cpu_flags", strings.Fields(cpuFlags), "num_cpus", 4, "num_gpus", 0,
		"mem_total", 15990, "swap_total", 0, "disks", []string{"sda", "sdb"}, "ssds", []string{"nvme0n1"},
		"virtual", "kvm", "manufacturer", "QEMU", "productname", "Standard PC (Q35 + ICH9, 2009)", "biosversion", "1.16.2",
		"ipv4", []string{address, "127.0.0.1"}, "ipv6", []string{"::1", local}, "fqdn_ip4", []string{address}, "ip4_gw", "10.1.255.254",
		"ip_interfaces", value.MapOf("lo", []string{"127.0.0.1", "::1"}, "eth0", []string{address, local}),
		"ip4_interfaces", value.MapOf("lo", []string{"127.0.0.1"}, "eth0", []string{address}),
		"ip6_interfaces", value.MapOf("lo", []string{"::1"}, "eth0", []string{local}),
		"hwaddr_interfaces", value.MapOf("lo", "00:00:00:00:00:00", "eth0", fmt.Sprintf("52:54:00:%02x:%02x:%02x", digest[0], digest[1], digest[2])),
		"dns", value.MapOf("nameservers", []string{"10.1.255.253"}, "search", []string{"example.com"}, "domain", ""),
		"locale_info", value.MapOf("defaultlanguage", "en_US", "defaultencoding", "UTF-8", "timezone", "UTC"),
		"init", "systemd", "systemd", value.MapOf("version", "252"), "shell", "/bin/sh", "username", "root", "uid", 0, "gid", 0,
		"path", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "saltversion", "3006.16")
}
