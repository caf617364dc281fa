# What a build fetches: each set of wheels, with their SHA-256 for x86-64 and for aarch64.
function(pin set requirement x86_64 aarch64)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    list(APPEND ${set}_pins "${requirement} --hash=sha256:${${CMAKE_SYSTEM_PROCESSOR}}")
    set(${set}_pins ${${set}_pins} PARENT_SCOPE)
  endif()
endfunction()

set(onnxruntime_version 1.32.0)
pin(onnxruntime onnxruntime==${onnxruntime_version}
    99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8
    e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054)
pin(onnxruntime-gpu onnxruntime-gpu==${onnxruntime_version}
    09637f3e38a1addc308dec5ef825a36eeb786e9615f45ec76aa29909df5cdd36
    44c135429a1a24a5b7fa417dc0164164c34aadc1c6c03273a5b918a1339530f2)
pin(openvino openvino==2026.5.1
    e5861b1d6cc8ad199fe47700a5fe30b181d33363c8ad01663ee76f414b558d00
    1361d53a3a0c9f1f4b320c0c009cd68cca50ef78267f5577d6f86da7d396a8c3)

# What ONNX Runtime's CUDA provider loads. It is built with CUDA 13.0, which is also the oldest
# driver's version, and code that a later NVRTC makes may not load in that driver.
pin(nvidia nvidia-cublas==13.1.0.3
    ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171
    c86fc7f7ae36d7528288c5d88098edcb7b02c633d262e7ddbb86b0ad91be5df2)
pin(nvidia nvidia-cuda-nvrtc==13.0.88
    ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575
    d27f20a0ca67a4bb34268a5e951033496c5b74870b868bacd046b1b8e0c3267b)
pin(nvidia nvidia-cuda-runtime==13.0.96
    7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548
    ef9bcbe90493a2b9d810e43d249adb3d02e98dd30200d86607d8d02687c43f55)
pin(nvidia nvidia-cudnn-cu13==9.19.0.56
    d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf
    6ed29ffaee1176c612daf442e4dd6cfeb6a0caa43ddcbeb59da94953030b1be4)
pin(nvidia nvidia-curand==10.4.0.35
    1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc
    133df5a7509c3e292aaa2b477afd0194f06ce4ea24d714d616ff36439cee349a)

# Later than 13.0, whose declaration of rsqrt() conflicts with that of a recent glibc.
pin(nvcc nvidia-cuda-cccl==13.2.86
    35da671cf0cecd3539da214a11bb8e7634366c9e950da9c5feecf6c490a65b20
    05f2a2123cd7bc13b731d219d27e50281150a7985d5955bffcde0e966cefe0a2)
pin(nvcc nvidia-cuda-crt==13.2.86
    e3ab08801bf9b1e6dc979275d25e816bb5000521b648e19c324d5eef0c79f1da
    3294669c379ef3382804bc077fec22a48753a743c75c83c1ee3c224bb049423f)
pin(nvcc nvidia-cuda-nvcc==13.2.86
    7d3f56c8d705bad35bbba69eb0470d90856fd5d4dc48c6a6173aaf1e9f887cf5
    909140a1f942b943982b2eff120e618c94e29d75d9e33f5cd074f0e64eb411e8)
pin(nvcc nvidia-cuda-runtime==13.2.86
    3498247680dfddce31bad102af7e3e26fc795342a3cac64722bb0fa95e7f60f0
    37844957894bfdecf90243568d21a2cb251b66106915b71459a23c8e6ef2da69)
pin(nvcc nvidia-nvvm==13.2.86
    a9244f3209922d655612c11ebb4117ea1f80983cb2b215c9cccded127282cebc
    a502dcc2859f17a925adba495c222d44a221b9eb10e7d111a7046dc2cc883b69)
