"""The works that a methods paragraph can cite: how each is named in the text, and in full."""

WORKS = {
    "similarity": (
        "Wang et al. 2023",
        "Wang X, Xu Q, Liu J (2023) Determining representative pseudo-absences for invasive plant "
        "distribution modeling based on geographic similarity. Frontiers in Ecology and Evolution "
        "11: 1193602.",
    ),
    "weights": (
        "Barbet-Massin et al. 2012",
        "Barbet-Massin M, Jiguet F, Albert CH, Thuiller W (2012) Selecting pseudo-absences for "
        "species distribution models: how, where and how many? Methods in Ecology and Evolution "
        "3: 327–338.",
    ),
    "bias": (
        "Phillips et al. 2009",
        "Phillips SJ, Dudík M, Elith J, et al. (2009) Sample selection bias and presence-only "
        "distribution models: implications for background and pseudo-absence data. Ecological "
        "Applications 19: 181–197.",
    ),
    "blocks": (
        "Roberts et al. 2017",
        "Roberts DR, Bahn V, Ciuti S, et al. (2017) Cross-validation strategies for data with "
        "temporal, spatial, hierarchical, or phylogenetic structure. Ecography 40: 913–929.",
    ),
    "tss": (
        "Allouche et al. 2006",
        "Allouche O, Tsoar A, Kadmon R (2006) Assessing the accuracy of species distribution "
        "models: prevalence, kappa and the true skill statistic (TSS). Journal of Applied Ecology "
        "43: 1223–1232.",
    ),
    "boyce": (
        "Hirzel et al. 2006",
        "Hirzel AH, Le Lay G, Helfer V, Randin C, Guisan A (2006) Evaluating the ability of "
        "habitat suitability models to predict species presences. Ecological Modelling 199: "
        "142–152.",
    ),
    "ensemble": (
        "Araújo & New 2007",
        "Araújo MB, New M (2007) Ensemble forecasting of species distributions. Trends in Ecology "
        "and Evolution 22: 42–47.",
    ),
    "odmap": (
        "Zurell et al. 2020",
        "Zurell D, Franklin J, König C, et al. (2020) A standard protocol for reporting species "
        "distribution models. Ecography 43: 1261–1277.",
    ),
    "GAM": (
        "Hastie & Tibshirani 1986",
        "Hastie T, Tibshirani R (1986) Generalized additive models. Statistical Science 1: "
        "297–310.",
    ),
    "MARS": (
        "Friedman 1991",
        "Friedman JH (1991) Multivariate adaptive regression splines. Annals of Statistics 19: "
        "1–67.",
    ),
    "GBM": (
        "Friedman 2001",
        "Friedman JH (2001) Greedy function approximation: a gradient boosting machine. Annals of "
        "Statistics 29: 1189–1232.",
    ),
    "RF": ("Breiman 2001", "Breiman L (2001) Random forests. Machine Learning 45: 5–32."),
    "ET": (
        "Geurts et al. 2006",
        "Geurts P, Ernst D, Wehenkel L (2006) Extremely randomized trees. Machine Learning 63: "
        "3–42.",
    ),
    "GNNA": (
        "Zhang et al. 2024",
        "Zhang H-T, Yang T-T, Wang W-T (2024) A novel hybrid model for species distribution "
        "prediction using neural networks and Grey Wolf Optimizer algorithm. Scientific Reports "
        "14: 11505.",
    ),
    "MaxEnt": (
        "Phillips et al. 2006",
        "Phillips SJ, Anderson RP, Schapire RE (2006) Maximum entropy modeling of species "
        "geographic distributions. Ecological Modelling 190: 231–259.",
    ),
    "DOMAIN": (
        "Carpenter et al. 1993",
        "Carpenter G, Gillison AN, Winter J (1993) DOMAIN: a flexible modelling procedure for "
        "mapping potential distributions of plants and animals. Biodiversity and Conservation 2: "
        "667–680.",
    ),
    "CSM": (
        "Robertson et al. 2001",
        "Robertson MP, Caithness N, Villet MH (2001) A PCA-based modelling technique for "
        "predicting environmental suitability for organisms from presence records. Diversity and "
        "Distributions 7: 15–27.",
    ),
    **dict.fromkeys(
        ("OMGARP", "DKGARP"),
        (
            "Stockwell & Peters 1999",
            "Stockwell DRB, Peters DP (1999) The GARP modelling system: problems and solutions to "
            "automated spatial prediction. International Journal of Geographical Information "
            "Science 13: 143–158.",
        ),
    ),
}
