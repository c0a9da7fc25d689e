//! Which resources count as GPUs.

const DEVICES: [&str; 5] = ["gpu", "mig-", "tpu", "neuron", "gaudi"];
/// Schedulers that share a GPU use these resources to request part of it, in addition to the device itself.
const SHARES: [&str; 4] = ["gpumem", "gpu-mem", "gpucores", "gpu-core"];

/// Whether a resource, such as `nvidia.com/gpu`, counts devices.
pub fn is_accelerator(resource: &str) -> bool {
    let name = resource.split_once('/').map_or("", |(_, name)| name);
    DEVICES.iter().any(|start| name.starts_with(start)) && !SHARES.iter().any(|start| name.starts_with(start))
}

/// Whether a DRA driver, or a device class named after one, hands out accelerators, as `gpu.nvidia.com` does.
pub fn is_accelerator_driver(name: &str) -> bool {
    name.starts_with("mig.") || DEVICES.iter().any(|start| name.starts_with(start))
}

#[test]
fn claimed_devices_count_and_networks_do_not() {
    let drivers = [
        "gpu.nvidia.com",
        "mig.nvidia.com",
        "tpu.google.com",
        "compute-domain.nvidia.com",
        "dra.net",
    ];
    assert_eq!(drivers.map(is_accelerator_driver), [true, true, true, false, false]);
}

#[test]
fn devices_count_and_their_memory_does_not() {
    for device in [
        "nvidia.com/gpu",
        "nvidia.com/mig-1g.5gb",
        "google.com/tpu",
        "aws.amazon.com/neuroncore",
    ] {
        assert!(is_accelerator(device), "{device}");
    }
    for other in ["cpu", "gpu", "rdma/ib", "nvidia.com/gpumem", "aliyun.com/gpu-mem"] {
        assert!(!is_accelerator(other), "{other}");
    }
}
