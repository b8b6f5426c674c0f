"""Simulated cohorts, laid out as GDC and GEO serve theirs."""

import gzip

import pandas as pd


def write_gdc(folder, counts, clinical):
    sheet = []
    for number, (_, reads) in enumerate(counts.iterrows()):
        file = folder / "cart" / str(number) / f"{number}.rna_seq.augmented_star_gene_counts.tsv"
        file.parent.mkdir(parents=True)
        table = {
            "gene_id": [f"ENSG9{k:010}.1" for k in range(len(reads))],
            "gene_name": reads.index,
            "gene_type": "protein_coding",
            **dict.fromkeys(("unstranded", "stranded_first", "stranded_second"), reads.to_numpy()),
        }
        file.write_text(
            "# gene-model: GENCODE v36\n" + pd.DataFrame(table).to_csv(sep="\t", index=False)
        )
        case = f"TCGA-ZZ-{number:04}"
        sheet.append([number, file.name, case, f"{case}-01A", "Primary Tumor"])
    names = ["File ID", "File Name", "Case ID", "Sample ID", "Sample Type"]
    sheet = pd.DataFrame(sheet, columns=names)
    sheet.to_csv(folder / "cart" / "gdc_sample_sheet.tsv", sep="\t", index=False)
    days, is_dead = clinical["days"].astype(str), clinical["status"] == "dead"
    patients = {
        "cases.submitter_id": sheet["Case ID"].to_numpy(),
        "demographic.vital_status": clinical["status"].str.capitalize(),
        "demographic.days_to_death": days.where(is_dead, "'--"),
        "diagnoses.days_to_last_follow_up": days.where(~is_dead, "'--"),
    }
    pd.DataFrame(patients).to_csv(folder / "clinical.tsv", sep="\t", index=False)


def write_geo(folder, values, clinical):
    values = values.iloc[:, ::2]
    probes = pd.Index([f"{200000 + k}_at" for k in range(values.shape[1])], name="ID")
    pd.DataFrame({"Gene Symbol": values.columns}, probes).to_csv(folder / "platform.txt", sep="\t")
    samples = [f"GSM{1000 + k}" for k in range(len(values))]
    lines = [
        ["!Sample_geo_accession", *samples],
        ["!Sample_characteristics_ch1", *(f"survival months: {x}" for x in clinical["months"])],
        ["!Sample_characteristics_ch1", *(f"status: {x}" for x in clinical["status"])],
        ["!series_matrix_table_begin"],
    ]
    table = pd.DataFrame(values.to_numpy().T, probes.rename("ID_REF"), samples).to_csv(sep="\t")
    text = "".join("\t".join(line) + "\n" for line in lines) + table + "!series_matrix_table_end\n"
    (folder / "series_matrix.txt.gz").write_bytes(
        gzip.compress(f"!Series_title\tA study\n{text}".encode())
    )
