"""The works that the methods paragraph cites."""

DI_FOLCO = (
    "Di Folco M, Bernardino G, Clarysse P, Duchateau N. High-dimensional multimodal uncertainty "
    "estimation by manifold alignment: application to 3D right ventricular strain computations. "
    "arXiv:2501.12178."
)
HADDAD = (
    "Haddad F, Hunt SA, Rosenthal DN, Murphy DJ. Right ventricular function in cardiovascular "
    "disease, part I. Circulation 2008;117:1436-48."
)
MCLEOD = (
    "McLeod K, Tøndel K, Calvet L, Sermesant M, Pennec X. Cardiac motion evolution model for "
    "analysis of functional changes using tensor decomposition and cross-sectional data. IEEE Trans Biomed "
    "Eng 2018;65:2769-80."
)
CERQUEIRA = (
    "Cerqueira MD, Weissman NJ, Dilsizian V, et al. Standardized myocardial segmentation and "
    "nomenclature for tomographic imaging of the heart. Circulation 2002;105:539-42."
)
BRO = "Bro R. Multiway calibration. Multilinear PLS. J Chemometrics 1996;10:47-61."
COMBAT = (
    "Johnson WE, Li C, Rabinovic A. Adjusting batch effects in microarray expression data using "
    "empirical Bayes methods. Biostatistics 2007;8:118-27."
)
WESTFALL = "Westfall PH, Young SS. Resampling-based multiple testing. Wiley, 1993."
HOLM = "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70."
GRAMBSCH = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika 1994;81:515-26."
)
BLAND = (
    "Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of "
    "clinical measurement. Lancet 1986;1:307-10."
)
SHROUT = (
    "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater reliability. Psychol "
    "Bull 1979;86:420-8."
)
RADAU = (
    "Radau P, Lu Y, Connelly K, Paul G, Dick AJ, Wright GA. Evaluation framework for algorithms segmenting "
    "short axis cardiac MRI. The MIDAS Journal, 2009."
)
RONNEBERGER = (
    "Ronneberger O, Fischer P, Brox T. U-Net: convolutional networks for biomedical image segmentation. "
    "MICCAI 2015;9351:234-241."
)
