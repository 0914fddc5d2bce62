# Where each benchmark is published, and the digest of each file: SHA-256, or a git blob id.
FBH:
  url: https://raw.githubusercontent.com/bdi-lab/BiVE/aa13ed2465290d2e366ad66181e25925641d9265/benchmarks/FBH
  checksums:
    base/entity2id.txt: 8861dc3833dda2015ec3cf797c96a0474d25b3440b5be04427ff46e0a42bb5a6
    base/relation2id.txt: fefd26d6cd5ff9d360efe5360c11bf112d019f42b3acf165a5c04aa2b66a42d9
    base/train2id.txt: 1da3dbac0aa13f196331111f289bf7c20d860ebe5a6eda6112cb54f20eb15ef7
    base/valid2id.txt: c4e85e9a558f65a42eb894850016344f780166be032cf21f284b73bdba9d3169
    base/test2id.txt: fdb693bbb4b7b0ad0b24e2f51f59019a3d624851d0939f3702f33b211720d427
    base/augment2id.txt: ee1000eb068c951f9b50edb52f909e863c9f96fcd85c7f5094a0640f729adcb8
    meta/entity2id.txt: 761b8d656e83dbe99656f8318920d2aeb1d8556b5e8a7360da45bcd6b5955df0
    meta/relation2id.txt: 3b61460d7a04cf4079fa4c878039f6dadb427ff032132eceb140b76f8260ea99
    meta/train2id.txt: 220db3a0f58fd09755f246d17296ce083a82e89c7a7a6a5fd08dc2b9b0b40472
    meta/valid2id.txt: d778a3a3c7817bf82742e26e89fad22edd8e5ef755ac91ade39e6eae412d75a4
    meta/test2id.txt: c8a988f89fc5c71b6d6b43630cf2944d004d2a869a3ab965746b86b95157ffbb
FBHE:
  url: https://raw.githubusercontent.com/bdi-lab/BiVE/aa13ed2465290d2e366ad66181e25925641d9265/benchmarks/FBHE
  checksums:
    base/entity2id.txt: 8861dc3833dda2015ec3cf797c96a0474d25b3440b5be04427ff46e0a42bb5a6
    base/relation2id.txt: fefd26d6cd5ff9d360efe5360c11bf112d019f42b3acf165a5c04aa2b66a42d9
    base/train2id.txt: 1da3dbac0aa13f196331111f289bf7c20d860ebe5a6eda6112cb54f20eb15ef7
    base/valid2id.txt: c4e85e9a558f65a42eb894850016344f780166be032cf21f284b73bdba9d3169
    base/test2id.txt: fdb693bbb4b7b0ad0b24e2f51f59019a3d624851d0939f3702f33b211720d427
    base/augment2id.txt: c8ca9ee475fe1727b6ee597024dc8d6521fd6ff7ec38442bc49a4d2cb54126ad
    meta/entity2id.txt: 761b8d656e83dbe99656f8318920d2aeb1d8556b5e8a7360da45bcd6b5955df0
    meta/relation2id.txt: ed2153949d209462e71a59affd96f1cf5037ef0a320097e0348a6c7b6a949d66
    meta/train2id.txt: 78b0bf48f073656a8513e1a44b6f839a2a48a25228a500259a881f3faac8fe31
    meta/valid2id.txt: b72d71bebf1705a82ffeeaa34bbf63e95c21ee132c949c45c0a92226bc39d2d4
    meta/test2id.txt: be979a7e3207ca75a1a034a7a0d9a2e2de7872fee519673e8e362ce5128d889c
DBHE:
  url: https://raw.githubusercontent.com/bdi-lab/BiVE/aa13ed2465290d2e366ad66181e25925641d9265/benchmarks/DBHE
  checksums:
    base/entity2id.txt: 6e57946d56555e89b6c052082b78a6719a3ed6ef062aafa3c11c66c1e5e6a79a
    base/relation2id.txt: ce34ea45a893b2cd88a90ed501c77e298eab33936ba95b62e081e7523ab1c584
    base/train2id.txt: 7fa3dfc2b12ab595e3d72ab770e06c2e74ce86eb08a816013e1669c7ee1bd2ed
    base/valid2id.txt: 6f49f92b977d23f0b35b6672de0db1e0662ee1a6e9bed2899fa328445d40c5e4
    base/test2id.txt: 34f48cae40efa4ebf65a5e01f6d253c31504374c1de9d16eb1a42220a40d9b43
    base/augment2id.txt: ef6767809bc86e1e9864dc7ac1815d62135a977d44ebf0d9e349f13acf2f29c6
    meta/entity2id.txt: 3722809a0d4b1b6a67063cfd4020384d6708ae46fad8aff8bcc42a2938b56574
    meta/relation2id.txt: 1c5b4736622cb2ee47f3558b9cc7c2990951ccf49d5ebe467b9cd9f552dae3e0
    meta/train2id.txt: ccc811e9ef06ffbf3108ab96b18f5115f9708b5cd585447275fc6023482a374b
    meta/valid2id.txt: 6d6551ba81415e628602cb8ecc1d8d3a966849df35f7916d333c977e5bc41f7e
    meta/test2id.txt: 35fea4f9dae3c16c2d608a9158a25eff29fcae0a3ea8498e353f7e9419765ff6
ICEWS14:
  url: https://raw.githubusercontent.com/mniepert/mmkb/dc1c89cac110ddbb9944d6ed5ab2b3c2339d320c/TemporalKGs/icews14
  checksums:
    icews_2014_train.txt: a6c7922dcbe406b3e292a313b4eab191e2399c3bc4810f662bb4363043a93df6
    icews_2014_valid.txt: 23dfa5cd6f3bb5421efcc30fc03bed0e8de4c2cf251d1765ff722d6f8b15dbe3
    icews_2014_test.txt: 50d53602409a3dbaca2f13d9c7e30bf7311d8c1868fac890dc0c2836118b4cb4
ICEWS05-15:
  url: https://raw.githubusercontent.com/mniepert/mmkb/dc1c89cac110ddbb9944d6ed5ab2b3c2339d320c/TemporalKGs/icews05-15
  checksums:
    icews_2005-2015_train.txt: b736c7827497da10e0c51befdb0b5797f957d3bc264fa125543f729b22cd321d
    icews_2005-2015_valid.txt: 404516f2da966c563ab6d81f1355ec5c67a9aa77c111bf712429e65136162b23
    icews_2005-2015_test.txt: d034cd94ace08279639526cbe2ce34829562941ddd1301e6afa9e0ffa7a5b160
GDELT:
  url: https://raw.githubusercontent.com/BorealisAI/de-simple/b06c5b00b41d29015507c44b5253fc43def3996d/datasets/gdelt
  checksums:
    train.txt: git:61a664bfaa35fca8e32f549281ecdac40bee33b0
    valid.txt: git:91c61c6874eb75ef5752acf49825a523124f273d
    test.txt: git:7cf6b2ddccc9f288a43dc9656bd063b08ae289b3
