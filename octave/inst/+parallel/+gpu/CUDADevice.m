classdef CUDADevice < handle
  % parallel.gpu.CUDADevice  What gpuDevice returns. Memory is in bytes.

  properties (SetAccess = private)
    Name
    Index
    ComputeCapability
    TotalMemory
    MultiprocessorCount
    ClockRateKHz
    SupportsDouble = true;
    DeviceSupported = true;
    SIMDWidth = 32;
    MaxThreadsPerBlock = 1024;
  end

  properties (Dependent, SetAccess = private)
    AvailableMemory
    FreeMemory
    DeviceSelected
  end

  methods
    function d = CUDADevice()
      d.Index = __gpuArray__('device');
      [name, capability, bytes, processors, clock] = __gpuArray__('describe', d.Index);
      d.Name = name;
      d.ComputeCapability = capability;
      d.TotalMemory = bytes;
      d.MultiprocessorCount = processors;
      d.ClockRateKHz = clock;
    end

    function bytes = get.AvailableMemory(~)
      bytes = __gpuArray__('available');
    end

    function bytes = get.FreeMemory(d)
      bytes = d.AvailableMemory;
    end

    function yes = get.DeviceSelected(d)
      yes = d.Index == __gpuArray__('device');
    end

    function wait(~)
      % wait(D) returns when every gpuArray has been worked out.
      __gpuArray__('wait');
    end

    function reset(d)
      % reset(D) frees all gpuArrays. Using one afterwards is an error.
      __gpuArray__('reset', d.Index);
    end

    function disp(d)
      printf('  Device %d: %s, with %.1f of %.1f GB available\n', d.Index, d.Name, ...
             d.AvailableMemory / 1e9, d.TotalMemory / 1e9);
    end
  end
end
